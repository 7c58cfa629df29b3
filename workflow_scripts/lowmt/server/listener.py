"""Open the listening socket."""

import ipaddress
import socket

from lowmt.errors import LowmtError
from lowmt.server.access import API_KEY_VARIABLE, AccessPolicy

KEY_COMMAND = f"export {API_KEY_VARIABLE}=$(python3 -c 'import secrets; print(secrets.token_urlsafe())')"


def open_listener(policy: AccessPolicy, port: int) -> socket.socket:
    """Listen on `policy.host`. Raise `LowmtError` first if other machines could connect without an API key."""
    try:
        addresses = socket.getaddrinfo(policy.host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(addresses, key=lambda entry: entry[0] != socket.AF_INET)  # IPv4, if there is one
        if not policy.api_key and not ipaddress.ip_address(address[0]).is_loopback:
            raise LowmtError(
                f"--host {policy.host} is not a loopback address, so it needs an API key. Create one: {KEY_COMMAND}"
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise LowmtError(
            f"Cannot listen on {policy.host}, port {port}: {reason}. Choose another --host or --port."
        ) from None
    # Connections inherit it. Without it, Nagle's algorithm delays each body by 40 ms after its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def format_listener_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
