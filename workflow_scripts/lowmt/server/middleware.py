"""Refuse a request before its body is read, if its headers or the queue length rule it out."""

from collections import Counter
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from lowmt.server import limits
from lowmt.server.access import AccessPolicy


class RequestLimits(NamedTuple):
    noun: str  # for messages
    max_body_bytes: int
    max_pending_count: int


DEFAULT_LIMITS = RequestLimits("requests", limits.MAX_BODY_BYTES, limits.MAX_PENDING_REQUESTS)
UPLOAD_LIMITS = RequestLimits("files", limits.MAX_UPLOAD_BYTES, limits.MAX_PENDING_UPLOADS)


def build_error_response(error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


class AdmissionMiddleware:
    def __init__(self, app: ASGIApp, policy: AccessPolicy) -> None:
        self.app, self.policy, self._pending_counts = app, policy, Counter[RequestLimits]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        request_limits = UPLOAD_LIMITS if scope["path"] == "/translate_file" else DEFAULT_LIMITS
        try:
            self.policy.check_site(request)
            self._check_limits(request, request_limits)
        except HTTPException as error:
            return await build_error_response(error)(scope, receive, send)
        self._pending_counts[request_limits] += 1
        try:
            # It limits a chunked body, which has no Content-Length.
            return await RequestBodyLimitMiddleware(self.app, request_limits.max_body_bytes)(scope, receive, send)
        finally:
            self._pending_counts[request_limits] -= 1

    def _check_limits(self, request: Request, request_limits: RequestLimits) -> None:
        noun, max_body_bytes, max_pending_count = request_limits
        if (body_bytes := int(request.headers.get("content-length", 0))) > max_body_bytes:
            raise HTTPException(
                413,
                f"The request has {body_bytes:,} bytes, and the limit for {noun} is {max_body_bytes // 2**20} MiB. "
                "Split it, or use `lowmt translate`.",
            )
        if self._pending_counts[request_limits] >= max_pending_count:
            message = f"Slowdown: {max_pending_count} {noun} are pending, the limit. Try again later."
            raise HTTPException(429, message, {"Retry-After": "1"})
