from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from fairline.catalogue.services.accounts import bearer_token, user_of_token

Handler = Callable[[HttpRequest], HttpResponse]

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


def bearer_tokens(get_response: Handler) -> Handler:
    """A program can read a dataset's RDF with its API token. The API checks tokens itself."""

    def middleware(request: HttpRequest) -> HttpResponse:
        token = bearer_token(request.headers.get("Authorization", ""))
        reading_page = request.method in ("GET", "HEAD") and not request.path.startswith("/api/")
        if token and reading_page and (user := user_of_token(token)):
            request.user = user
        return get_response(request)

    return middleware
