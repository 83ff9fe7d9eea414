"""Starts a server on loopback, measures its capacity, sends it twice as much, and says how it held up.

    python benchmarks/overload.py [--seconds 600] [--taxonomy FILE] [--concepts 1]

Exits with an error unless load was shed, every other request was answered, and memory stayed flat.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

HOST = "127.0.0.1"
CLIENTS = 32
# More than the server admits, and fewer than the usual limit on open files.
MOST_OPEN = 900
PATIENCE_SECONDS = 120
START_SECONDS = 900
PROBE_SECONDS = 0.25
MEMORY_POINTS = 10
FLAT = 1.05


class Client:
    """Just enough HTTP for this server: a full client would take much of the CPU that is being measured."""

    def __init__(self, port: int, concepts: int) -> None:
        self._port, self._concepts, self._numbers = port, concepts, count()
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def expand(self) -> str:
        # No name comes twice, so no cache can answer, and one without a bound would show as growth.
        names = [f"smoked cheese {next(self._numbers)}" for _ in range(self._concepts)]
        return await self.send("POST /expand", json.dumps({"concepts": names}))

    async def send(self, request: str, body: str = "") -> str:
        """The status, or the name of the failure."""
        while self._idle and self._idle[-1][0].at_eof():
            self._idle.pop()[1].close()
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection(HOST, self._port)
                headers = f"Host: {HOST}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
                writer.write(f"{request} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
                head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
                await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1]))
        except (OSError, EOFError) as error:
            return type(error).__name__
        self._idle.append((reader, writer))
        status = head.split()[1]
        return "429 without Retry-After" if status == "429" and "retry-after" not in head else status

    def close(self) -> None:
        for _, writer in self._idle:
            writer.close()


@contextmanager
def server(taxonomy: Path | None) -> Iterator[tuple[int, int]]:
    """Its process id and port."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TAXOGRAFT_")}
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder) / "log").open("wb") as sink:
        command = [sys.executable, "-m", "taxograft", "serve", *filter(None, [taxonomy]), "--port=0"]
        with subprocess.Popen([*command, f"--data={folder}/data"], stderr=sink, env=environment) as process:
            try:
                deadline = time.monotonic() + START_SECONDS
                while not (found := re.search(rb'"url":"http://[\d.]+:(\d+)"', log.read_bytes())):
                    if process.poll() is not None or time.monotonic() > deadline:
                        sys.exit(f"The server did not start:\n{log.read_text()}")
                    time.sleep(0.2)
                yield process.pid, int(found[1])
            finally:
                process.kill()


async def capacity(client: Client, seconds: float) -> float:
    """Requests a second, from clients that each wait for an answer before they ask again."""
    start = time.monotonic()

    async def ask() -> int:
        answered = 0
        while time.monotonic() < start + seconds:
            answered += await client.expand() == "200"
        return answered

    return sum(await asyncio.gather(*(ask() for _ in range(CLIENTS)))) / (time.monotonic() - start)


async def flood(client: Client, rate: float, seconds: float) -> Counter[str]:
    """Sends on schedule, whether or not earlier requests have been answered."""
    outcomes, start = Counter(), time.monotonic()
    room = asyncio.Semaphore(MOST_OPEN)

    async def ask() -> None:
        async with room:
            outcome = await client.expand()
        outcomes[outcome] += 1

    async with asyncio.TaskGroup() as group:
        for number in range(int(rate * seconds)):
            if (wait := start + number / rate - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            if room.locked():
                outcomes["not sent"] += 1
            else:
                group.create_task(ask())
    return outcomes


async def probe(client: Client, seconds: float) -> tuple[Counter[str], list[float]]:
    outcomes, waits, stop = Counter(), [], time.monotonic() + seconds
    while (start := time.monotonic()) < stop:
        outcomes[await client.send("GET /healthz")] += 1
        waits.append(1000 * (time.monotonic() - start))
        await asyncio.sleep(PROBE_SECONDS)
    return outcomes, waits


async def memory(pid: int, seconds: float) -> dict[float, int]:
    """Resident MiB, by seconds from the start."""
    sizes = {}
    for point in range(MEMORY_POINTS + 1):
        await asyncio.sleep(seconds / MEMORY_POINTS if point else 0)
        kib = await asyncio.to_thread(subprocess.check_output, ["ps", "-o", "rss=", "-p", str(pid)])
        sizes[point * seconds / MEMORY_POINTS] = int(kib) // 1024
    return sizes


async def measure(pid: int, port: int, seconds: float, concepts: int) -> list[str]:
    """Prints the figures, and returns what went wrong."""
    client, prober = Client(port, concepts), Client(port, 0)
    await capacity(client, 2)
    rate = await capacity(client, min(20, seconds / 4))
    outcomes, (probes, waits), sizes = await asyncio.gather(
        flood(client, 2 * rate, seconds), probe(prober, seconds), memory(pid, seconds)
    )
    afterwards = await client.expand()
    client.close()
    prober.close()
    report = {
        "capacity, requests a second": round(rate, 1),
        "outcomes": outcomes,
        "share shed": round(outcomes["429"] / outcomes.total(), 3),
        "healthz": {**probes, "median ms": round(statistics.median(waits), 1), "slowest ms": round(max(waits), 1)},
        "resident MiB by second": sizes,
    }
    print(json.dumps(report, indent=2))
    later = list(sizes.values())[MEMORY_POINTS // 2 :]
    faults = {
        "Nothing was shed.": not outcomes["429"],
        "A request was neither answered nor shed.": set(outcomes) - {"200", "429"},
        "/healthz failed.": set(probes) != {"200"},
        "Memory grew in the second half.": max(later) > FLAT * later[0],
        "The server did not recover.": afterwards != "200",
    }
    return [fault for fault, found in faults.items() if found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--taxonomy", type=Path, help="default: the demo")
    parser.add_argument("--concepts", type=int, default=1, help="in each request")
    arguments = parser.parse_args()
    with server(arguments.taxonomy) as (pid, port):
        faults = asyncio.run(measure(pid, port, arguments.seconds, arguments.concepts))
    sys.exit(" ".join(faults) or None)


if __name__ == "__main__":
    main()
