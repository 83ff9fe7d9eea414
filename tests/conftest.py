"""Real data folders, engines and servers for any test."""

import io
import os
import runpy
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn

from taxograft import Engine, Settings
from taxograft.api.app import create_app
from taxograft.api.server import reserve
from taxograft.cli import main

SHOP = """\
id,name,parents,definition,synonyms
P001,Food,,,
P002,Fruit,P001,,
P003,Apples,P002,,
P004,Oranges,P002,a sweet citrus fruit,
P005,Lemons,P002,a sour citrus fruit,
P006,Dairy,P001,,
P007,Cheese,P006,,
P008,Cheddar,P007,,
P009,Gruyère,P007,,
P010,Milk,P006,,
P011,Vegetables,P001,,
P012,Aubergines,P011,,Eggplants
P013,Tomatoes,P011|P002,,
P014,Drinks,,,
P015,Coffee,P014,,
P016,Tea,P014,,
"""


@pytest.fixture(scope="session", autouse=True)
def _own_settings():
    """Keeps a developer's own database and keys out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("TAXOGRAFT_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shop_file(tmp_path_factory) -> Path:
    file = tmp_path_factory.mktemp("shop") / "shop.csv"
    file.write_text(SHOP, encoding="utf-8")
    return file


@pytest.fixture(scope="session")
def copy_of_shop(shop_file, tmp_path_factory, pytestconfig):
    """Makes a new data folder that holds the shop at revision 1, without importing it again.

    It has a model, of the starter and a brief screen, because each load of the starter alone spends seconds on one.
    """
    ready_bundle = runpy.run_path(pytestconfig.rootpath / "benchmarks/crashes.py")["ready_bundle"]
    original = tmp_path_factory.mktemp("original")
    with Engine(original) as engine:
        engine.import_file(shop_file)
        engine.workspace.shelf.switch(1, ready_bundle(engine.workspace.snapshot().taxonomy))
    return lambda: shutil.copytree(original, tmp_path_factory.mktemp("copy") / "data")


@pytest.fixture
def data(copy_of_shop) -> Path:
    return copy_of_shop()


@pytest.fixture
def engine(data):
    with Engine(data) as engine:
        yield engine


@pytest.fixture(scope="session")
def serving():
    """`with serving(folder, **settings) as client`: a server on a loopback port, in a thread of this process."""

    @contextmanager
    def serve(folder: Path, **settings):
        with ExitStack() as stack:
            engine = stack.enter_context(Engine(folder, Settings(**settings)))
            if not engine.workspace.is_empty:
                engine.refresh()
            listener = stack.enter_context(reserve("127.0.0.1", 0, engine.workspace.settings))
            listener.listen()
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            server = uvicorn.Server(uvicorn.Config(create_app(engine), log_config=None, ws="none"))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            client = stack.enter_context(httpx.Client(base_url=url, timeout=120, trust_env=False))
            client.engine = engine
            yield client

    return serve


@pytest.fixture(scope="session")
def taxograft():
    """Runs the command in a process of its own."""

    def run(*arguments, **options) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "taxograft", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)

    return run


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=60.0):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, f"not within {seconds} s"
            time.sleep(0.02)
        return found

    return wait


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process, which has torch loaded already. Returns its output, or raises its error."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["taxograft", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode()))))
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)
        try:
            main()
        except SystemExit as exit:
            if exit.code:
                raise
        return capsys.readouterr().out

    return run
