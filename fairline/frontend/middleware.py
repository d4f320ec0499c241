import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from requests import RequestException

from fairline.catalogue.access import REVIEW_LINKS
from fairline.catalogue.outages import outage_behind
from fairline.catalogue.services.accounts import bearer_token, find_token
from fairline.errors import GoneError, InputError, TooOftenError

Handler = Callable[[HttpRequest], HttpResponse]

logger = logging.getLogger(__name__)

# Inline styles place the bars of charts. Scripts come from this site's own files only.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", _POLICY)
        return response

    return middleware


def visitors(get_response: Handler) -> Handler:
    """A program can read pages with its API token, and a reviewer with their links. The API checks tokens itself."""

    def middleware(request: HttpRequest) -> HttpResponse:
        secret = bearer_token(request.headers.get("Authorization", ""))
        # Not the account pages, where a token must not stand in for its user.
        reading = request.method in ("GET", "HEAD") and not request.path.startswith(("/api/", "/accounts/"))
        if secret and reading and (token := find_token(secret)):
            request.user = token.user
        elif links := request.session.get(REVIEW_LINKS):
            setattr(request.user, REVIEW_LINKS, links)
        return get_response(request)

    return middleware


class ErrorPages(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 429:  # django-allauth counts by the minute, but does not say so
            response.setdefault("Retry-After", "60")
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if outage_behind(error):
            return None  # fairline.server_errors answers
        if isinstance(error, GoneError):
            return _page(request, 410, "This version is gone", error, instead=error.instead)
        if isinstance(error, TooOftenError):
            response = _page(request, 429, "Too many requests", error)
            response["Retry-After"] = error.wait
            return response
        if isinstance(error, RequestException) and request.path.startswith("/accounts/"):
            logger.warning("An OpenID provider failed: %s", error)
            return _page(request, 502, "The provider does not answer", "Try again later, or use your password.")
        return _page(request, 400, "That cannot be done", error) if isinstance(error, InputError) else None


def _page(request: HttpRequest, status: int, title: str, error: Exception | str, **more: str) -> HttpResponse:
    return render(request, "frontend/error.html", {"title": title, "message": str(error)} | more, status=status)
