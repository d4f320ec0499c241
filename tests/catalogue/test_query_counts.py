"""A page that shows more datasets or versions makes no more queries."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.support.catalogue import DATASETS, Person

pytestmark = pytest.mark.django_db

PUBLIC = [
    *("/", "/?q=readings", "/organisations/owner", DATASETS, "/api/v1/organisations/"),
    *(f"/datasets/readings{page}" for page in ("", "/versions", "/versions.atom", "/metadata", "/lineage")),
    *(f"{DATASETS}readings/{part}/" for part in ("versions", "related", "links")),
]
FOR_MAINTAINERS = [
    *("/organisations/owner/audit", "/organisations/owner/members", "/api/v1/organisations/owner/audit/"),
    *(f"/datasets/readings/{page}" for page in ("activity", "uploads", "access")),
    *(f"{DATASETS}readings/{part}/" for part in ("audit", "uploads", "grants", "requests")),
]


def table(rows):
    return ("plot,height\n" + "".join(f"{i},{i * 7 % 11}\n" for i in range(rows))).encode()


def grow(owner, step):
    """One more of everything that a page lists."""
    assert owner.upload("readings", table(20 + step))["state"] == "ready"
    other, closed = Person(f"other{step}"), owner.create(f"Closed readings {step}", "restricted")
    owner.upload(closed, table(20))
    other.create(f"More readings {step}", keywords=[f"word{step}"])
    assert other.post(f"{DATASETS}{closed}/requests/", purpose="Research.").status_code == 201
    owner.api.put(f"{DATASETS}readings/grants/other{step}/", {}, content_type="application/json")


def queries_of(client, path):
    assert client.get(path).status_code == 200, path  # the search index catches up here
    with CaptureQueriesContext(connection) as queries:
        client.get(path)
    return len(queries)


def test_query_counts_do_not_grow(owner):
    callers = {"anonymous": (Client(), PUBLIC), "owner": (owner.browser, PUBLIC + FOR_MAINTAINERS)}

    def counts():
        return {(who, path): queries_of(client, path) for who, (client, paths) in callers.items() for path in paths}

    owner.upload(owner.create("Readings"), table(19))
    grow(owner, 0)
    few = counts()
    for step in (1, 2, 3):
        grow(owner, step)
    assert {key: (few[key], count) for key, count in counts().items() if count > few[key]} == {}
