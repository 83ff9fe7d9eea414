"""Around every request: its id, admission, timing and log line, and the last resort for errors."""

import asyncio
import logging
import re
import time
from secrets import token_hex

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taxograft import limits, logs, metrics
from taxograft.api.access import PROBES, READING_POSTS
from taxograft.api.problems import problem
from taxograft.formats import MAX_FILE_BYTES

CLIENT_LEFT = 499
STALLED_SECONDS = 60
NEVER_SHED = {*PROBES, "/metrics"}
_USABLE_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)

logger = logging.getLogger(__name__)


class Traffic:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._open_requests = 0
        self._open_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, headers, status = time.perf_counter(), Headers(scope=scope), None
        id = offered if _USABLE_ID.fullmatch(offered := headers.get("x-request-id", "")) else token_hex(8)
        logs.request_id.set(id)

        async def send_labelled(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = [(b"x-request-id", id.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            await self._admit(scope, headers, receive, send_labelled)
        except ClientDisconnect:
            pass
        except Exception:
            logger.exception("Request failed")
            if status is None:
                detail = f"Something went wrong in the server. Its log has the cause under the request id {id}."
                await problem(500, detail)(scope, receive, send_labelled)
        _record(scope, status or CLIENT_LEFT, time.perf_counter() - start)
        return None

    async def _admit(self, scope: Scope, headers: Headers, receive: Receive, send: Send) -> None:
        """Bounds the memory that open requests can hold. A body of unknown length counts as a large one."""
        unknown = limits.BODY_BYTES if "transfer-encoding" in headers else 0
        size = min(int(headers.get("content-length", unknown)), MAX_FILE_BYTES)
        full = self._open_requests >= limits.OPEN_REQUESTS or self._open_bytes + size > limits.OPEN_REQUEST_BYTES
        if full and scope["path"] not in NEVER_SHED:
            detail = f"The server is full, with {self._open_requests} requests open. Try again shortly."
            await problem(429, detail)(scope, receive, send)
            return
        self._open_requests += 1
        self._open_bytes += size
        try:
            await self._app(scope, _impatient(receive), send)
        finally:
            self._open_requests -= 1
            self._open_bytes -= size


def _impatient(receive: Receive) -> Receive:
    """A client that stops in the middle of its body would otherwise keep its place for good."""
    more = True

    async def receive_in_time() -> Message:
        nonlocal more
        try:
            async with asyncio.timeout(STALLED_SECONDS if more else None):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"No part of the body came for {STALLED_SECONDS} s. Send it again.") from None
        more = message.get("more_body", False)
        return message

    return receive_in_time


def _record(scope: Scope, status: int, seconds: float) -> None:
    # Named by route, since arbitrary paths would make metrics without end.
    route = scope["route"].path if "route" in scope else "other"
    metrics.REQUEST_SECONDS.labels(route, status).observe(seconds)
    is_routine = (
        status == 429 or (status < 400 and scope["method"] == "GET") or (status == 200 and route in READING_POSTS)
    )
    if logger.isEnabledFor(level := logging.DEBUG if is_routine or route in PROBES else logging.INFO):
        facts = {"method": scope["method"], "path": scope["path"], "status": status, "ms": round(1000 * seconds, 2)}
        logger.log(level, "Request", extra=facts)
