"""Who may use the server: the checks of the Host header, the origin and the API key."""

import hmac
import ipaddress
import re
import socket
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException
from starlette.requests import Request

API_KEY_VARIABLE = "LOWMT_API_KEY"
HOST_PATTERN = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]+)?")
# A web site cannot send these origins. They belong to the browser extensions that the user has installed.
EXTENSION_SCHEMES = frozenset({"chrome-extension", "moz-extension", "safari-web-extension"})


@dataclass(frozen=True)
class AccessPolicy:
    host: str  # as `--host` gives it
    api_key: str | None = field(default=None, repr=False)

    def check_site(self, request: Request) -> None:
        """Refuse a request that a page of another web site makes the user's browser send."""
        headers = request.headers
        if not self.api_key and not self.is_own_host(request):
            raise HTTPException(
                403, f"The Host header is not this machine. Use `localhost`, or set {API_KEY_VARIABLE} on the server."
            )
        scheme, _, origin_host = headers.get("origin", "").partition("://")
        is_link_to_page = (request.method, request.scope["path"]) == ("GET", "/")
        if scheme in EXTENSION_SCHEMES or is_link_to_page:
            return
        has_other_origin = "origin" in headers and origin_host.lower() != headers.get("host", "").lower()
        if has_other_origin or headers.get("sec-fetch-site") in {"cross-site", "same-site"}:
            raise HTTPException(403, "Requests from other web sites are not allowed.")

    def is_own_host(self, request: Request) -> bool:
        """Return False if the Host header may be another site's name that resolves to this machine (DNS rebinding)."""
        if not (match := HOST_PATTERN.fullmatch(request.headers.get("host", "").lower())):
            return False
        name = match["ipv6"] or match["name"]
        try:
            return ipaddress.ip_address(name).is_loopback or bool(self.api_key)
        except ValueError:
            is_machine_name = name.removesuffix(".local") == socket.gethostname().lower()
            return name in {"localhost", self.host.lower()} or (is_machine_name and bool(self.api_key))

    def check_api_key(self, request: Request, parameter: object) -> None:
        """Require the key, if there is one, as the `api_key` `parameter` or as a bearer token."""
        if not self.api_key:
            return
        if not (key := parameter or request.headers.get("authorization", "").removeprefix("Bearer ")):
            raise HTTPException(403, "This server needs an API key. Pass it as `api_key`.")
        if not isinstance(key, str) or not hmac.compare_digest(key.encode(), self.api_key.encode()):
            raise HTTPException(403, "Invalid API key")
