"""The review page and its files. They hold no data, and so need no key."""

from pathlib import Path

from fastapi import HTTPException, Response

from taxograft.api.access import PAGE_FILES
from taxograft.api.routing import new_router

router = new_router("home")

FOLDER = Path(__file__).parent.with_name("web")
# Not left to `mimetypes`, which on Windows takes its answers from the registry.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# With no Trusted Types policy allowed, the browser refuses to parse any string as markup.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {"Content-Security-Policy": POLICY, "Referrer-Policy": "same-origin", "Cache-Control": "no-cache"}


@router.get("/", include_in_schema=False)
def home() -> Response:
    return page_file("index.html")


@router.get(PAGE_FILES + "{name}", include_in_schema=False)
def page_file(name: str) -> Response:
    file = next((file for file in FOLDER.iterdir() if file.name == name and file.suffix in MEDIA_TYPES), None)
    if not file:
        raise HTTPException(404)
    return Response(file.read_bytes(), media_type=MEDIA_TYPES[file.suffix], headers=HEADERS)
