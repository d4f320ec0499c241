"""For a test of thousands of requests. Each still runs its view and its queries: no row or verdict is remembered."""

import logging

from django.template import Template
from django.test.utils import _TestState
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiYamlRenderer

from fairline.catalogue import access


def spare_repeated_work(monkeypatch):
    _build_access_queries_once(monkeypatch)
    for owner, method in ((SchemaGenerator, "get_schema"), (OpenApiYamlRenderer, "render")):
        monkeypatch.setattr(owner, method, _remembering(getattr(owner, method), lambda *_, **__: "the one schema"))
    # Pytest keeps a record of every refusal, and the test client a copy of every template's context.
    monkeypatch.setattr(logging.getLogger("django.request"), "filters", [lambda line: line.levelno >= logging.ERROR])
    monkeypatch.setattr(Template, "_render", _TestState.saved_data.template_render)


def _build_access_queries_once(monkeypatch):
    """Django takes much longer to put such a query together than the database takes to answer it."""

    def visitor(user):
        return user.pk, user.is_active, user.is_superuser, *getattr(user, access.REVIEW_LINKS, ())

    annotated = _remembering(access._annotated, id)
    monkeypatch.setattr(access, "_rules", _remembering(access._rules, visitor))
    monkeypatch.setattr(access, "_annotated", lambda rules: annotated(rules).all())


def _remembering(function, key_of):
    known = {}

    def remembered(*arguments, **named):
        if (key := key_of(*arguments, **named)) not in known:
            known[key] = function(*arguments, **named), arguments  # kept, so that no other object gets their `id`
        return known[key][0]

    return remembered
