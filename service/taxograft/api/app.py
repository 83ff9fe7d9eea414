"""The application: its routers, and the layers that every request passes through."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from taxograft.api import concepts, descriptions, files, home, operations, placement, problems, review, training
from taxograft.api.access import Access
from taxograft.api.batching import Batcher
from taxograft.api.traffic import Traffic
from taxograft.engine import Engine

# Matched in this order, so the busiest comes first.
ROUTERS = (
    placement.router,
    concepts.router,
    review.router,
    descriptions.router,
    files.router,
    training.router,
    operations.router,
    home.router,
)


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        # Keys and errors are handled outside the routes, where FastAPI cannot see them.
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["components"]["schemas"]["Problem"] = problems.Problem.model_json_schema()
        document["security"] = [{"key": []}, {}]
        return document


def create_app(engine: Engine) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, object]]:
        with engine.following(), engine.describing(), Batcher(engine.workspace) as batcher:
            yield {"engine": engine, "batcher": batcher}

    app = Application(
        title="Taxograft",
        summary="Screen candidate concepts, rank where they belong in a taxonomy, and commit them.",
        version=version("taxograft"),
        lifespan=lifespan,
        redoc_url=None,
        responses=problems.RESPONSES,
        exception_handlers=problems.HANDLERS,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    for router in ROUTERS:
        app.include_router(router)
    app.add_middleware(Access, settings=engine.workspace.settings)
    app.add_middleware(Traffic)
    return app
