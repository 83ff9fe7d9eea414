"""Reproduces docs/benchmarks.md: imports, trains and serves each folder with default settings, and scores it over HTTP.

    python benchmarks/run.py BENCHMARKS [--only NAME ...] [--split test]

Each folder in BENCHMARKS holds taxonomy.tsv and SPLIT.jsonl, and may hold screen-SPLIT.jsonl. Prints one JSON
object for each. Times and speeds mean something only on an idle machine.
"""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
import score

TAXOGRAFT = [sys.executable, "-m", "taxograft"]


@contextmanager
def serving(command: list[str]) -> Iterator[score.Service]:
    """`command` takes a port as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([*command, str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            while not is_ready(url):
                if server.poll() is not None:
                    sys.exit(f"{' '.join(command)} ended with status {server.returncode}")
                time.sleep(0.5)
            yield score.Service(url)
        finally:
            server.terminate()


def is_ready(url: str) -> bool:
    try:
        return httpx.get(f"{url}/readyz").is_success
    except httpx.TransportError:
        return False


def measure(folder: Path, split: str, data: Path, baseline: bool) -> dict[str, Any]:
    start = time.perf_counter()
    subprocess.run([*TAXOGRAFT, "import", folder / "taxonomy.tsv", "--data", data], check=True, stdout=sys.stderr)
    subprocess.run([*TAXOGRAFT, "train", "--data", data], check=True, stdout=sys.stderr)
    figures: dict[str, Any] = {"folder": folder.name, "minutes": (time.perf_counter() - start) / 60}
    commands = {"taxograft": [*TAXOGRAFT, "serve", "--data", str(data), "--port"]}
    if baseline:
        commands["baseline"] = [
            sys.executable,
            str(Path(__file__).with_name("baseline.py")),
            str(folder / "taxonomy.tsv"),
        ]
    for name, command in commands.items():
        with serving(command) as service:
            files = {job: score.cases_file(folder, job, split) for job in score.JOBS}
            figures[name] = {job: score.run(job, service, file) for job, file in files.items() if file.exists()}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmarks", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="folders to run")
    parser.add_argument("--split", choices=("validation", "test"), default="validation")
    parser.add_argument("--baseline", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--keep", type=Path, help="leave the trained data folders here")
    arguments = parser.parse_args()
    names = arguments.only or sorted(file.parent.name for file in arguments.benchmarks.glob("*/taxonomy.tsv"))
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            data = (arguments.keep or Path(scratch)) / name
            print(
                json.dumps(measure(arguments.benchmarks / name, arguments.split, data, arguments.baseline)), flush=True
            )


if __name__ == "__main__":
    main()
