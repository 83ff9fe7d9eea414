"""What every router shares: bounded bodies in, orjson out, and the way to the engine."""

from codecs import BOM_UTF8
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from taxograft import limits
from taxograft.engine import Engine


async def read_body(request: Request, limit: int) -> bytes:
    """Refuses by the declared length where there is one, and otherwise as soon as too much has come."""
    chunks, size = [], 0
    if int(request.headers.get("content-length", 0)) <= limit:
        async for chunk in request.stream():
            chunks.append(chunk)
            if (size := size + len(chunk)) > limit:
                break
        else:
            return b"".join(chunks)
    raise HTTPException(413, f"The body is larger than the limit of {limit // limits.MIB} MiB. Send less at a time.")


class _JsonRequest(Request):
    async def body(self) -> bytes:
        self._body = await read_body(self, limits.BODY_BYTES)
        return self._body

    async def json(self) -> Any:
        # Unlike the standard parser, orjson bounds nesting and refuses NaN and lone surrogates.
        return orjson.loads(self._body.removeprefix(BOM_UTF8))


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json


def new_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=_JsonRoute)


def reply(result: object, status: int = 200) -> Response:
    """A ready-made response, which FastAPI does not validate again: `response_model` only documents it."""
    return Response(orjson.dumps(result), status, media_type="application/json")


async def _engine(request: Request) -> Engine:
    return request.state.engine


TheEngine = Annotated[Engine, Depends(_engine)]
