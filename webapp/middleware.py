"""Rules for every response."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

View = Callable[[HttpRequest], HttpResponse]
POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


def true_client(inner: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        named = request.headers.get("X-Forwarded-For")
        if named and request.META["REMOTE_ADDR"] == settings.PROXY:
            request.META["REMOTE_ADDR"] = named.rpartition(",")[2].strip().partition("%")[0]
        return inner(request)

    return middleware


def content_security_policy(inner: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = inner(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def api_errors_as_json(inner: View) -> View:
    """For the errors that Django makes before or after the API's own handlers."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = inner(request)
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        if not request.path.startswith("/api/") or response.status_code < 400 or is_json:
            return response
        detail = f"{response.reason_phrase}: {request.method} {request.path}"
        allowed = {"Allow": response["Allow"]} if "Allow" in response else None
        return JsonResponse({"detail": detail}, status=response.status_code, headers=allowed)

    return middleware
