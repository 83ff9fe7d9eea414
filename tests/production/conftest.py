import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx
import pytest


class Postgres:
    """A server of the tests' own, on loopback."""

    def __init__(self, programs: Path, folder: Path) -> None:
        self._programs, self._folder, self._numbers = programs, folder, count()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._run("initdb", "--username=tests", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "--timeout=300", "--log=log", f"--options={options}")

    def crash(self) -> None:
        """Stops with no checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self) -> str:
        name = f"store{next(self._numbers)}"
        self._run("createdb", f"--host={self._folder}", f"--port={self._port}", "--username=tests", name)
        return f"postgresql://tests@127.0.0.1:{self._port}/{name}"

    def _run(self, program: str, *arguments: str) -> None:
        environment = {"PGDATA": str(self._folder / "data"), "LC_ALL": "C"}
        command = [self._programs / program, *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, env=environment, check=True)


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason="needs the extra `postgres`")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL's server is not installed: no initdb on PATH or in /usr/lib/postgresql")
    # Not under pytest's folder, which another user cannot enter.
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(initdb).resolve().parent, Path(folder))
        server.start()
        yield server
        server.crash()


@pytest.fixture(scope="session")
def server_process(eventually, tmp_path_factory):
    """`with server_process(folder, **variables) as client`: `taxograft serve`, which is `client.process`."""

    @contextmanager
    def serve(folder: Path, **variables: str):
        log = tmp_path_factory.mktemp("server") / "log"
        command = [sys.executable, "-m", "taxograft", "serve", "--no-demo", "--port=0", f"--data={folder}"]
        with log.open("wb") as sink, subprocess.Popen(command, stderr=sink, env=os.environ | variables) as process:

            def announced():
                assert process.poll() is None, log.read_text()
                return next((line for line in log.read_bytes().split(b"\n")[:-1] if b'"url"' in line), None)

            try:
                url = json.loads(eventually(announced, seconds=300))["url"]
                with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                    client.process = process
                    yield client
            finally:
                process.kill()

    return serve
