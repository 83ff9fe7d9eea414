"""Listening: where it is safe to, and until told to stop."""

import gc
import logging
import signal
import socket

import uvicorn

from taxograft.api.access import is_loopback
from taxograft.api.app import create_app
from taxograft.engine import Engine
from taxograft.errors import SettingsError
from taxograft.logs import log_as_json
from taxograft.settings import Settings

DRAIN_SECONDS = 25
KEEP_ALIVE_SECONDS = 75


def reserve(host: str, port: int, settings: Settings) -> socket.socket:
    """Binds without listening, so that a bad address is found before the models load and not after."""
    if not (settings.api_key or is_loopback(host)):
        raise SettingsError(f"Listening on {host!r} would let others in. Set TAXOGRAFT_API_KEY, or use 127.0.0.1.")
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise SettingsError(f"Cannot listen on {host} port {port}: {error.strerror}. Choose another.") from error
    return listener


def serve(engine: Engine, listener: socket.socket) -> None:
    """Returns after SIGTERM or Ctrl-C, once the requests under way have been answered."""
    log_as_json(engine.workspace.settings.log_level)
    config = uvicorn.Config(
        create_app(engine),
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    # The libraries and the graph stay for good; walking them in every full collection would stall requests.
    gc.freeze()
    server = uvicorn.Server(config)
    # uvicorn raises the signal again once it has drained, which must not end the process before it has cleaned up.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    listener.listen(config.backlog)
    host, port, *_ = listener.getsockname()
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    logging.getLogger(__name__).info("Serving on %s", url, extra={"url": url, "concepts": engine.overview().concepts})
    server.run([listener])
