"""Taxonomy files, in and out. A request carries a file's bytes, and never a path or URL to open."""

import asyncio
from dataclasses import fields
from pathlib import PureWindowsPath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query, Request, Response
from pydantic import Field, create_model

from taxograft import exporting, limits
from taxograft.api.bodies import Name
from taxograft.api.routing import TheEngine, new_router, read_body, reply
from taxograft.errors import OverloadedError
from taxograft.formats import MAX_FILE_BYTES, ReadOptions, Source
from taxograft.importing import Mode
from taxograft.results import ImportReport

router = new_router("files")

BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

_OPTIONS: dict[str, Any] = {
    option.name: (Name | None, Field(None, description=option.metadata["help"])) for option in fields(ReadOptions)
}
ImportQuery = create_model(
    "ImportQuery",
    name=(Name, Field(description="The file's name, whose suffix helps to tell its format.", examples=["shop.csv"])),
    mode=(Mode, Field("auto", description="`merge` takes the file as a later version; `replace` starts over.")),
    **_OPTIONS,
)

_uploading = asyncio.Lock()


@router.post(
    "/taxonomy/import",
    response_model=ImportReport,
    openapi_extra={"requestBody": {"required": True, "content": BINARY}},
)
async def import_file(query: Annotated[ImportQuery, Query()], request: Request, engine: TheEngine) -> Response:  # type: ignore[valid-type]
    """Imports the file that is the request's body, and answers once it is being served."""
    if _uploading.locked():
        raise OverloadedError("Another file is being imported. Try again when it is done.")
    options: dict[str, Any] = dict(query)
    # Only the last part of the name is kept, as it comes back in the name of a download.
    name, mode = PureWindowsPath(options.pop("name")).name, options.pop("mode")
    async with _uploading:
        source = Source(name, await read_body(request, MAX_FILE_BYTES), ReadOptions(**options))
        report = await asyncio.to_thread(engine.import_file, source, mode=mode)
        await asyncio.to_thread(engine.refresh)
    return reply(report)


@router.get("/taxonomy/export", response_class=Response, responses={200: {"content": BINARY}})
def export(
    engine: TheEngine,
    format: Annotated[str | None, Query(description=f"One of {', '.join(exporting.FORMATS)}.")] = None,
    since: Annotated[int | None, Query(ge=0, le=limits.MAX_REVISION, description="Only later changes.")] = None,
) -> Response:
    """The imported file with the commits in it, the whole taxonomy in another format, or the changes alone."""
    file = engine.export(format, since=since)
    disposition = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
    return Response(file.data, headers={"Content-Disposition": disposition}, media_type="application/octet-stream")
