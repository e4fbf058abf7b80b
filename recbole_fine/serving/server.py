"""The web application around the API: its page, its guard and its errors."""

import json
import logging
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recbole_fine import __version__
from recbole_fine.errors import UsageError
from recbole_fine.serving import access, schemas
from recbole_fine.serving.recommender import Recommender
from recbole_fine.serving.requests import described
from recbole_fine.serving.routes import routes
from recbole_fine.serving.shop import UnknownId

log = logging.getLogger(__name__)

_PAGE = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_OPEN = {*_PAGE, "/health"}  # they hold no data
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def create_app(recommender: Recommender, token: str | None = None) -> FastAPI:
    """Without a token it answers only to loopback names."""
    # FastAPI's own documentation pages load their scripts from elsewhere.
    app = FastAPI(title="recbole-fine", version=__version__, docs_url=None, redoc_url=None)
    app.include_router(
        routes(recommender),
        responses={"4XX": {"model": schemas.Problem, "description": "The cause"}},
        dependencies=[Depends(HTTPBearer())] if token else [],  # for the schema; the guard checks it
    )

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded, even while it is busy. It needs no token."""
        return {"status": "ok"}

    async def page(request: Request) -> FileResponse:
        name, media_type = _PAGE[request.scope["route"].path]
        return FileResponse(Path(__file__).with_name("page") / name, media_type=media_type)

    for path in _PAGE:
        app.add_api_route(path, page, include_in_schema=False)

    @app.exception_handler(UsageError)
    async def mistaken(_: Request, error: UsageError) -> Response:
        return _problem(404 if isinstance(error, UnknownId) else 422, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        # FastAPI's own answer repeats the input, which may be huge or not JSON at all (NaN).
        return _problem(422, described(error.errors()[0])[:500])

    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=schemas.MOST_BYTES)
    app.add_middleware(_Guard, token=token)
    return app


def serve(recommender: Recommender, host: str, port: int, token: str | None = None) -> None:
    access.check_address(host, token)
    app, family = create_app(recommender, token), socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}: {error.strerror}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, each answer waits 40 ms for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"[{host}]" if ":" in host else host
    log.info(
        "Serving %s at http://%s:%d/ (Ctrl-C stops it)", recommender.model, address, listener.getsockname()[1]
    )
    # No access log: addresses hold users' ids.
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none")
    with suppress(KeyboardInterrupt):  # which is how a server is meant to end
        uvicorn.Server(config).run([listener])


@dataclass
class _Guard:
    app: ASGIApp
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        guarded = scope["type"] == "http" and scope["path"] not in _OPEN
        refusal = access.refusal(Headers(scope=scope), self.token) if guarded else None
        await (_problem(*refusal) if refusal else self.app)(scope, receive, send_with_headers)


def _problem(status: int, detail: str) -> Response:
    headers = {"www-authenticate": "Bearer"} if status == 401 else None
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")
