"""Chat completions from any OpenAI-compatible server, a few at a time and each under a deadline."""

import asyncio
import random
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz

import httpx
import orjson

from taxograft import metrics
from taxograft.llm import replies
from taxograft.llm.errors import OutageError, ReplyError
from taxograft.llm.prompts import Prompt
from taxograft.settings import Settings

ATTEMPTS = 5
BACKOFF_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 3600
REPLY_BYTES = 1 << 18
# Local servers are given stand-ins such as "x" or "none", which any honest reply may contain.
SHORTEST_SECRET = 8

_BUSY = (429, 503)
_REMEDIES = {
    400: "Check TAXOGRAFT_LLM_MODEL, and that the server takes a response_format of type json_schema.",
    401: "Check TAXOGRAFT_LLM_KEY.",
    403: "Check TAXOGRAFT_LLM_KEY.",
    404: "Check TAXOGRAFT_LLM_MODEL, and that TAXOGRAFT_LLM_URL ends in /v1.",
}


class Client:
    """Belongs to one event loop."""

    def __init__(self, settings: Settings) -> None:
        assert settings.llm_url and settings.llm_model
        self.model = settings.llm_model
        self.concurrency = settings.llm_concurrency
        self._seconds = settings.llm_seconds
        self._key = settings.llm_key.get_secret_value() if settings.llm_key else ""
        self._slots = asyncio.Semaphore(self.concurrency)
        self._resume = 0.0
        self._http = httpx.AsyncClient(
            base_url=settings.llm_url,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            # httpx times each read, which a server that drips bytes would never trip. `ask` times the whole call.
            timeout=None,
            # Text meant for a model on this machine must not travel to a proxy.
            mounts=dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]")),
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def ask[T](self, prompt: Prompt, check: Callable[[object], T], seconds: float | None = None) -> T:
        """What `check` makes of the answer. The deadline covers the wait for a turn and every retry."""
        seconds = seconds or self._seconds
        start, outcome = time.monotonic(), "failed"
        try:
            async with asyncio.timeout(seconds), self._slots:
                completion = await self._complete(prompt, start + seconds)
            answer = replies.answer(completion, prompt)
            if len(self._key) >= SHORTEST_SECRET and isinstance(answer, str) and self._key in answer:
                raise ReplyError("repeated the key")
            checked = check(answer)
            outcome = "accepted"
            return checked
        except TimeoutError:
            raise OutageError(f"The LLM did not answer within {seconds:g} seconds.") from None
        except ReplyError:
            outcome = "rejected"
            raise
        finally:
            metrics.LLM_SECONDS.labels(prompt.field, outcome).observe(time.monotonic() - start)

    async def _complete(self, prompt: Prompt, deadline: float) -> bytes:
        body = orjson.dumps(prompt.request(self.model))
        for attempt in range(ATTEMPTS):
            while (pause := self._resume - time.monotonic()) > 0:
                if self._resume >= deadline:
                    raise OutageError("The LLM is overloaded, and asks for a pause that outlasts the deadline.")
                await asyncio.sleep(pause)
            try:
                async with self._http.stream(
                    "POST", "chat/completions", content=body, headers={"Content-Type": "application/json"}
                ) as response:
                    if response.is_success:
                        return await _bounded(response)
            except httpx.HTTPError as error:
                # A server may close an idle connection just as it is used again.
                if not attempt and isinstance(error, httpx.RemoteProtocolError | httpx.ReadError):
                    continue
                cause = type(error).__name__
                raise OutageError(f"The LLM at TAXOGRAFT_LLM_URL cannot be reached ({cause}).") from None
            if (status := response.status_code) not in _BUSY:
                raise OutageError(f"The LLM answered {status}. {_REMEDIES.get(status, 'Its log may say why.')}")
            # Every call waits, not just this one: it is the server that is overloaded.
            pause = _retry_after(response) or BACKOFF_SECONDS * 2**attempt * random.uniform(0.5, 1)
            self._resume = max(self._resume, time.monotonic() + pause)
        raise OutageError(f"The LLM is still overloaded after {ATTEMPTS} attempts. Lower TAXOGRAFT_LLM_CONCURRENCY.")


async def _bounded(response: httpx.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > REPLY_BYTES:
            raise ReplyError(f"was larger than {REPLY_BYTES >> 10} KiB")
    return bytes(body)


def _retry_after(response: httpx.Response) -> float | None:
    """The header gives seconds or a date."""
    header = response.headers.get("retry-after", "")
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(header)) else float(header)
    except ValueError, OverflowError:
        return None
    return min(seconds, LONGEST_PAUSE_SECONDS) if seconds > 0 else None
