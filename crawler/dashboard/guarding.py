"""Who may use the dashboard, and what a browser may do with its answers."""

import hmac
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from aiohttp import web

from crawler.web.hosts import is_address

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# The address of a download has a secret of its own.
_NEED_NO_TOKEN = ("/static/", "/downloads/")


@dataclass(frozen=True)
class Guard:
    token: str
    names: Collection[str]
    """Host names by which it may be reached, besides localhost and addresses."""

    def objection_to(self, request: web.Request) -> tuple[int, str] | None:
        host = request.headers.get("Host", "").lower()
        if not self._is_our_name(host):
            return 403, "This is not a name of the dashboard. Add it with --allow-host."
        origin = request.headers.get("Origin", f"http://{host}").lower()
        if origin not in (f"http://{host}", f"https://{host}"):
            return 403, "Other sites may not use the dashboard."
        # No cookie carries the token, so no other site's request has it.
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        given = given or request.query.get("token", "")
        is_right = hmac.compare_digest(given.encode(errors="replace"), self.token.encode())
        if not (is_right or request.path.startswith(_NEED_NO_TOKEN)):
            return 401, "The token is missing or wrong. Open the link that the dashboard printed."
        return None

    def _is_our_name(self, host: str) -> bool:
        """Another site can point a name of its own at this address, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return name == "localhost" or name in self.names or is_address(name)
