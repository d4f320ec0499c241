"""CKAN's envelope around an action."""

import json
from contextlib import suppress

from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from fairline.api.ckan.actions import ACTIONS, ParameterError, Parameters
from fairline.errors import InputError
from fairline.phrases import listed, quoted
from fairline.plain import Json


@csrf_exempt  # it changes nothing, and answers everyone alike
@require_http_methods(["GET", "HEAD", "POST"])
def action(request: HttpRequest, action: str) -> JsonResponse:
    if action not in ACTIONS:
        message = f"There is no action {quoted(action)}. This catalogue answers {listed(sorted(ACTIONS), 20)}."
        return _failure(400, "Bad Request", {"message": message})
    try:
        return _reply(200, {"success": True, "result": ACTIONS[action](Parameters(_given(request)))})
    except Http404:
        return _failure(404, "Not Found Error", {"message": "Not found"})
    except ParameterError as error:
        return _failure(409, "Validation Error", {error.args[0]: [error.args[1]]})
    except InputError as error:
        return _failure(400, "Search Query Error", {"message": str(error)})


def _given(request: HttpRequest) -> Json:
    # Clients send JSON under any content type.
    if request.content_type != "multipart/form-data" and request.body.lstrip().startswith((b"{", b"[")):
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(request.body), dict):
                return found
        raise ParameterError("body", "Must be a JSON object")
    return {name: values if len(values) > 1 else values[0] for name, values in (request.POST or request.GET).lists()}


def _failure(status: int, kind: str, details: Json) -> JsonResponse:
    return _reply(status, {"success": False, "error": {"__type": kind} | details})


def _reply(status: int, body: Json) -> JsonResponse:
    return JsonResponse({"help": ""} | body, status=status, headers={"Access-Control-Allow-Origin": "*"})
