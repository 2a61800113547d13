"""The log of a server's process."""

import logging

from pythonjsonlogger.json import JsonFormatter

from lagsift_store.settings import Settings


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    if settings.log_format == "json":
        names = {"levelname": "level", "name": "logger", "timestamp": "time"}
        handler.setFormatter(
            JsonFormatter("%(levelname)s %(name)s %(message)s", timestamp=True, rename_fields=names)
        )
    logging.basicConfig(handlers=[handler], format="%(message)s", force=True)
    logging.captureWarnings(True)
    for package in "lagsift_cli", "lagsift_service", "lagsift_store", "lagsift_worker":
        logging.getLogger(package).setLevel(settings.log_level)
