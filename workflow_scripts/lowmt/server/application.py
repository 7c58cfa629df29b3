"""The ASGI application: its routes, error responses and security headers, and the server that runs it."""

import socket
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lowmt.errors import LowmtError
from lowmt.server.access import AccessPolicy
from lowmt.server.directions import DirectionRegistry
from lowmt.server.endpoints import Endpoints
from lowmt.server.middleware import AdmissionMiddleware, build_error_response
from lowmt.server.scheduler import EngineError, TranslationCancelledError

STATIC_DIRECTORY = Path(__file__).parent / "static"
SHUTDOWN_TIMEOUT_SECONDS = 10
# No response has a CORS header, so a browser lets no other origin read one.
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, endpoints: Endpoints) -> None:
        super().__init__(config)
        self._endpoints = endpoints

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Cancel long translations first, since Uvicorn waits for every request."""
        self._endpoints.scheduler.cancel_requests()
        await super().shutdown(sockets)
        self._endpoints.close()


def run_server(registry: DirectionRegistry, policy: AccessPolicy, listener: socket.socket) -> None:
    """Serve on `listener` until SIGINT or SIGTERM. Requests are not logged, since a URL may have text or the key."""
    endpoints = Endpoints(registry, policy)
    config = uvicorn.Config(
        _create_application(endpoints),
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        headers=list(SECURITY_HEADERS.items()),
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
    )
    _Server(config, endpoints).run([listener])


def _create_application(endpoints: Endpoints) -> Starlette:
    routes = [
        Route("/translate", endpoints.translate_text, methods=["POST"]),
        Route("/translate_sentences", endpoints.translate_sentences, methods=["POST"]),
        Route("/translate_file", endpoints.translate_file, methods=["POST"]),
        Route("/download_file/{token}", endpoints.download_file),
        Route("/detect", endpoints.detect_language, methods=["POST"]),
        Route("/suggest", endpoints.save_suggestion, methods=["POST"]),
        Route("/languages", endpoints.list_languages, methods=["GET", "POST"]),
        Route("/frontend/settings", endpoints.get_settings),
        Route("/", _send_page),
        Mount("/static", StaticFiles(directory=STATIC_DIRECTORY)),
    ]
    errors = [HTTPException, LowmtError, EngineError, ClientDisconnect, TranslationCancelledError, Exception]
    return Starlette(
        routes=routes,
        middleware=[Middleware(AdmissionMiddleware, policy=endpoints.policy)],
        exception_handlers=dict.fromkeys(errors, _handle_error),
    )


async def _send_page(_: Request) -> Response:
    return FileResponse(STATIC_DIRECTORY / "index.html")


async def _handle_error(_: Request, error: Exception) -> Response:
    """Return LibreTranslate's error body. Starlette re-raises an unexpected `error`, so that it is logged."""
    match error:
        case HTTPException():
            return build_error_response(error)
        case LowmtError():
            return build_error_response(HTTPException(400, str(error)))
        case EngineError():
            return build_error_response(HTTPException(500, f"Cannot translate text: {error}"))
        case ClientDisconnect() | TranslationCancelledError():
            return build_error_response(HTTPException(503, "The server is shutting down."))
        case _:
            return build_error_response(HTTPException(500, "Internal error. The server's log has the details."))
