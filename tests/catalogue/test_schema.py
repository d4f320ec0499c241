"""schemathesis against the WSGI application. FAIRLINE_TESTS_EXAMPLES makes it look longer."""

import os
import re

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from django.urls import resolve
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode, checks

from fairline.catalogue.services.accounts import issue_token
from tests.catalogue.test_access import Scene
from tests.support.routes import named_routes

EXAMPLES = int(os.environ.get("FAIRLINE_TESTS_EXAMPLES", 3))
# These make the server fetch from or post to an address, which must never be a generated one.
OUTGOING = re.compile("webhooks|harvests|sources")


@pytest.fixture
def application(monkeypatch):
    """As with Django's test client, a request must leave the test's transaction open."""
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    return get_wsgi_application()


def real_parameters(scene):
    """For each path of the schema, values that name something that exists."""
    return {
        re.sub(r"<\w+:(\w+)>", r"{\1}", route).replace("{pk}", "{id}"): {
            key.replace("pk", "id"): value if isinstance(value, int) else str(value)
            for key, value in resolve(scene.address(name, route)).kwargs.items()
            if f":{key}>" in route
        }
        for name, route, _ in named_routes()
        if route.startswith("/api/v1/") and not OUTGOING.search(route)
    }


def fault_of(case, token):
    """Whatever the request changes is undone."""
    wanted = [
        checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_headers_conformance,
        checks.response_schema_conformance,
    ]
    with transaction.atomic():
        try:
            response = case.call(headers={"Authorization": f"Bearer {token}"} if token else {})
            case.validate_response(response, checks=wanted)
        except (Exception, BaseExceptionGroup) as error:
            causes = [repr(one)[:600] for one in getattr(error, "exceptions", [error])]
            return f"{causes} for {case.path_parameters}, {case.query}, {case.headers}, {case.body!r:.300}"
        finally:
            transaction.set_rollback(True)


def faults_of(operation, mode, real, token):
    faults, negative = [], mode == GenerationMode.NEGATIVE
    if negative and not (operation.query or operation.body or operation.headers):
        return []

    @seed(8)
    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode, **({"path_parameters": real} if negative and real else {})))
    def attempt(case):
        if case.path_parameters and not negative:
            faults.append(fault_of(case, token))
        case.path_parameters = dict(real)
        faults.extend(fault_of(case, caller) for caller in (token, None))

    try:
        attempt()
    except (Unsatisfiable, pytest.skip.Exception):
        assert negative  # any text is a valid value for some parameters
    return list(filter(None, faults))


def test_no_server_error_and_no_reply_outside_the_schema(owner, application, settings):
    assert not settings.ALLOWED_NETWORKS
    scene = Scene(owner)
    scene.show_as("public")
    owner.user.is_superuser = True
    owner.user.save()
    real, token = real_parameters(scene), issue_token(owner.user)
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/?format=json", application)
    schema.config.generation.update(with_security_parameters=False)
    operations = [one.ok() for one in schema.exclude(path_regex=OUTGOING.pattern).get_all_operations()]
    assert len(operations) > 80
    faults = [
        f"{operation.label}: {fault}"
        for operation in operations
        for mode in GenerationMode
        for fault in faults_of(operation, mode, real[operation.path], token)[:1]
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    "body",
    ["[]", "null", '"text"', r'{"units": {"a\u0000": "m"}}', r'{"rules": {"a": "\ud800"}}', "[" * 50_000],
    ids=lambda body: body[:20],
)
def test_a_body_that_cannot_be_stored_is_refused(owner, body):
    assert owner.api.patch(f"/api/v1/datasets/{owner.create()}/", body, "application/json").status_code == 400


def test_an_address_with_a_nul_or_a_huge_number_is_refused(owner):
    assert owner.api.get("/api/v1/datasets/?q=%00").status_code == 400
    assert owner.api.delete(f"/api/v1/tokens/{10**30}/").status_code == 404
