"""Descriptions in Redis, for any number of replicas and data folders."""

from collections.abc import Awaitable, Sequence
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisConnectionError
from redis.exceptions import RedisError

from taxograft import limits
from taxograft.errors import SettingsError
from taxograft.llm.errors import CacheError

COMMAND_SECONDS = 3.0

_HOLD = """
local owner = redis.call('GET', KEYS[1])
if owner and owner ~= ARGV[1] then return 0 end
if ARGV[2] == '0' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
return 1
"""


class RedisShelf:
    def __init__(self, url: str) -> None:
        try:
            self._redis: Any = Redis.from_url(
                url,
                decode_responses=True,
                encoding_errors="replace",
                socket_timeout=COMMAND_SECONDS,
                socket_connect_timeout=COMMAND_SECONDS,
                max_connections=2 * limits.OPEN_REQUESTS,
                # Once, for a connection that was opened before Redis restarted.
                retry=Retry(NoBackoff(), 1, (RedisConnectionError,)),
            )
        except ValueError:
            raise SettingsError("TAXOGRAFT_REDIS_URL must look like redis://HOST:6379/0.") from None

    async def read(self, keys: Sequence[str]) -> list[str | None]:
        return await _sent(self._redis.mget(keys))

    async def write(self, key: str, text: str) -> None:
        await _sent(self._redis.set(key, text))

    async def hold(self, key: str, owner: str, seconds: float) -> bool:
        return bool(await _sent(self._redis.eval(_HOLD, 1, f"{key}:lease", owner, round(1000 * seconds))))

    async def close(self) -> None:
        await self._redis.aclose()


async def _sent(command: Awaitable[Any]) -> Any:
    try:
        return await command
    except (RedisError, OSError) as error:
        raise CacheError(f"The Redis at TAXOGRAFT_REDIS_URL cannot be used ({type(error).__name__}).") from None
