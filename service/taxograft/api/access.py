"""Who may ask what."""

from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Response
from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from taxograft.api.problems import problem
from taxograft.settings import Settings

PROBES = {"/healthz", "/readyz"}
PUBLIC = {*PROBES, "/", "/docs", "/openapi.json"}
PAGE_FILES = "/page/"
READING_POSTS = {"/enter", "/expand"}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Access:
    """With a key, the key decides. Without one, only programs on this machine and the service's own pages get in."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._key = settings.api_key
        self._read_only_key = settings.read_only_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            refusal = self._check_key(scope, headers) if self._key else _check_origin(headers)
        await (refusal or self._app)(scope, receive, send)

    def _check_key(self, scope: Scope, headers: Headers) -> Response | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if scope["path"] in PUBLIC or scope["path"].startswith(PAGE_FILES) or _matches(token, self._key):
            return None
        if not _matches(token, self._read_only_key):
            detail = "The API key is missing or wrong. Send it in the header Authorization: Bearer KEY."
            return problem(401, detail, {"WWW-Authenticate": "Bearer"})
        if scope["method"] in ("GET", "HEAD") or scope["path"] in READING_POSTS:
            return None
        return problem(403, "This key can only read. Changes need the key in TAXOGRAFT_API_KEY.")


def _matches(token: str, key: SecretStr | None) -> bool:
    return key is not None and compare_digest(token.encode("latin-1"), key.get_secret_value().encode())


def _check_origin(headers: Headers) -> Response | None:
    """A foreign Host is how DNS rebinding shows itself, and a foreign Origin is another site's page."""
    host = headers.get("host", "")
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        name = ""
    if not is_loopback(name):
        return problem(403, f"The Host {host!r} is refused. Use localhost, or set TAXOGRAFT_API_KEY on the server.")
    if (origin := headers.get("origin")) not in (None, f"http://{host}"):
        return problem(403, f"Requests from {origin!r} are refused while the server has no TAXOGRAFT_API_KEY.")
    return None
