"""`taxograft serve`."""

from pathlib import Path
from typing import Annotated

import typer

from taxograft.cli.files import tell
from taxograft.cli.options import DATA, Data, with_read_options
from taxograft.cli.terminal import progress_bars, say
from taxograft.formats import ReadOptions


@with_read_options
def serve(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A taxonomy to import first.")] = None,
    data: Data = DATA,
    host: Annotated[str, typer.Option(help="Any but loopback needs TAXOGRAFT_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    demo: Annotated[bool, typer.Option(help="With no FILE and no data: serve the demo, or await an upload.")] = True,
    *,
    options: ReadOptions,
) -> None:
    """Serve FILE, or the data folder, or else the bundled demo."""
    from taxograft.api import server
    from taxograft.engine import Engine
    from taxograft.importing import DEMO
    from taxograft.settings import read_settings

    settings = read_settings()
    with server.reserve(host, port, settings) as listener, Engine(data, settings) as engine:
        with progress_bars() as progress:
            if file:
                tell(engine.import_file(file, options=options, progress=progress), file, aside=True)
            elif demo and engine.workspace.is_empty:
                say("No taxonomy yet, so this is the grocery demo. `taxograft import FILE` replaces it.", aside=True)
                engine.import_file(DEMO, progress=progress)
            if not engine.workspace.is_empty:
                engine.refresh(progress)
        server.serve(engine, listener)
