"""Opens the API's socket, where that is safe."""

import ipaddress
import socket

from lagsift.errors import SetupError
from lagsift_store.settings import Settings


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    if not settings.keys and not is_loopback(host):
        raise SetupError(
            f"Anyone who can reach {host} could read your series. Set LAGSIFT_API_KEYS first."
        )
    try:
        socket.htons(port)  # `create_server` would leave its socket open on a port out of range.
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise SetupError(
            f"Cannot listen on {host} port {port}: {error}. Choose another with --host or --port."
        ) from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
