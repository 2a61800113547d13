"""Runs a `lagsift` command against Redis, an API and a worker that last as long as it does."""

import os
import secrets
import sys

from lagsift_cli.main import main
from lagsift_cli.stack import running_stack
from lagsift_service.listener import listen
from lagsift_store.settings import Settings

key = secrets.token_urlsafe()
quiet = {"LAGSIFT_API_KEYS": key, "LAGSIFT_LOG_LEVEL": "WARNING", "LAGSIFT_LOG_FORMAT": "text"}
with running_stack(listen(Settings(), "127.0.0.1", 0), environment=quiet) as stack:
    stack.wait_until_ready()
    print(f"Using the service at {stack.url}.", file=sys.stderr)
    os.environ |= {"LAGSIFT_URL": stack.url, "LAGSIFT_API_KEY": key, "no_proxy": "127.0.0.1"}
    sys.exit(main())
