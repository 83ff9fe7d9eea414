"""GET /."""

from fastapi import Response

from taxograft.api.routing import new_router, reply

router = new_router("home")


@router.get("/", include_in_schema=False)
async def home() -> Response:
    return reply({"service": "Taxograft", "docs": "/docs", "taxonomy": "/taxonomy"})
