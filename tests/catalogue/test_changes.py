"""The changes feed, as each kind of caller sees it."""

from functools import partial

import pytest
from django.utils import timezone

from fairline.catalogue.models import Change, Dataset, Grant, Link, Version
from fairline.catalogue.services.datasets import announce_embargo_end
from tests.support.catalogue import DATASETS, Person
from tests.support.samples import readings

CHANGES = "/api/v1/changes/"
MEMBER = "/api/v1/organisations/owner/members/outsider/"
CHILDREN = [("Child", "public", "inferred"), ("Closed", "restricted", "confirmed"), ("Guess", "public", "suggested")]


class Reader:
    def __init__(self, client, cursor=""):
        self.client, self.cursor = client, cursor

    def news(self, page_size=200):
        found, more = [], True
        while more:
            page = self.client.get(CHANGES, {"cursor": self.cursor, "page_size": page_size}).json()
            found += [(one["kind"], one["dataset"]) for one in page["results"]]
            self.cursor, more = page["cursor"], page["more"]
        return found


def test_pages_of_any_size_skip_nothing_and_hold_only_identifiers(owner, client):
    for number in range(4):
        owner.edit(owner.create(f"Set {number}", "private" if number % 2 else "public"), description="Canary")
    owner.upload("set-0", readings(40))
    expected = [(kind, slug) for slug in ("set-0", "set-2") for kind in ("created", "edited")] + [("released", "set-0")]
    assert [Reader(client).news(size) for size in (1, 2, 200)] == [expected] * 3
    last = client.get(CHANGES).json()["results"][-1]
    assert (set(last), last["version"]) == ({"kind", "at", "dataset", "dataset_id", "version", "subject"}, "1.0.0")
    assert Reader(client, "now").news() == []


def test_a_dataset_made_private_is_deleted_for_all_but_its_readers(owner, client):
    slug, public, own = owner.create(), Reader(client), Reader(owner.api)
    assert public.news() == own.news() == [("created", slug)]
    owner.edit(slug, visibility="private")
    owner.edit(slug, description="Unseen")
    assert (public.news(), own.news()) == ([("deleted", slug)], [("edited", slug)] * 2)
    owner.edit(slug, visibility="restricted")
    assert public.news() == [("edited", slug)]


def test_a_source_that_opens_or_closes_changes_the_datasets_that_name_it(owner, client):
    def version_of(title, visibility="public"):
        return Dataset.objects.get(slug=owner.create(title, visibility)).versions.create(submitted=timezone.now())

    def told_of_children(change):
        since, public = timezone.now().isoformat(), Reader(client, "now")
        public.news()
        change()
        feed = client.get("/catalog.ttl", {"modified_since": since}).text
        news = [one for one in public.news() if one[1] != "parent"]
        assert [slug for slug in ("child", "closed", "guess") if f"/datasets/{slug}>" in feed] == [s for _, s in news]
        return news

    parent = version_of("Parent")
    for title, visibility, state in CHILDREN:
        child = version_of(title, visibility)
        Link.objects.create(child=child, parent=parent, relation="derivation", state=state)
    Version.objects.update(number="1.0.0")
    for edit, told in [
        ({"description": "No link changes."}, False),
        ({"visibility": "private"}, True),
        ({"visibility": "restricted"}, False),
        ({"visibility": "public"}, True),
        ({"embargo_until": "2999-01-01"}, True),
    ]:
        assert told_of_children(partial(owner.edit, "parent", **edit)) == [("linked", "child")] * told
    Dataset.objects.update(embargo_until=None)
    assert told_of_children(partial(announce_embargo_end, parent.dataset_id)) == [("linked", "child")]


def test_a_dataset_that_was_always_private_never_shows(owner, outsider, client):
    slug, other = owner.create(visibility="private"), Person("other")
    owner.api.put(f"{DATASETS}{slug}/grants/other/")
    owner.edit(slug, visibility="private", description="Unseen")
    owner.api.delete(f"{DATASETS}{slug}/grants/other/")
    assert Reader(client).news() == Reader(outsider.api).news() == []
    assert Reader(other.api).news() == [("deleted", slug)]


def test_a_deleted_dataset_shows_only_if_it_was_known(owner, client):
    owner.create("Known"), owner.create("Unknown", "private")
    Dataset.objects.all().delete()
    assert Reader(client).news() == [("deleted", "known")]


@pytest.mark.parametrize("how", ["revoked", "expired", "left"])
@pytest.mark.parametrize(("visibility", "loss"), [("private", "deleted"), ("restricted", "access")])
def test_access_comes_and_goes_for_that_user_alone(owner, outsider, how, visibility, loss):
    slug, theirs, own = owner.create(visibility=visibility), Reader(outsider.api), Reader(owner.api)
    theirs.news(), own.news()
    modified, grant = Dataset.objects.get().modified, f"{DATASETS}{slug}/grants/outsider/"
    owner.api.put(MEMBER, {"role": "viewer"}, "application/json") if how == "left" else owner.api.put(grant)
    assert theirs.news() == [("access", slug)]
    if how == "expired":
        Grant.objects.update(expires=timezone.now())
    else:
        owner.api.delete(MEMBER if how == "left" else grant)
    assert (theirs.news(), theirs.news(), own.news()) == ([(loss, slug)], [], [])
    assert Dataset.objects.get().modified == modified


def test_losing_one_of_two_ways_in_changes_nothing(owner, outsider):
    slug, theirs = owner.create(visibility="private"), Reader(outsider.api)
    owner.api.put(MEMBER, {"role": "viewer"}, "application/json")
    theirs.news()
    owner.api.put(f"{DATASETS}{slug}/grants/outsider/")
    owner.api.delete(MEMBER)
    assert theirs.news() == []


def test_only_maintainers_hear_of_held_and_failed_uploads(owner, outsider):
    slug = owner.create()
    owner.api.put(MEMBER, {"role": "viewer"}, "application/json")
    theirs, own = (Reader(one.api, one.api.get(CHANGES).json()["cursor"]) for one in (outsider, owner))
    held = owner.upload(slug, b"id,mail\n1,a@example.org\n")
    owner.upload(slug, b"")
    assert (own.news(), theirs.news()) == ([("held", slug), ("failed", slug)], [])
    assert owner.api.get(CHANGES).json()["results"][-2]["subject"] in held["url"]


def test_a_cursor_that_is_made_up_or_from_before_a_restore_is_refused(owner, client):
    owner.create()
    cursor = client.get(CHANGES).json()["cursor"]
    assert [client.get(CHANGES, {"cursor": bad}).status_code for bad in ("1", "é", cursor[:-9])] == [400] * 3
    Change.everything.all().delete()
    assert client.get(CHANGES, {"cursor": cursor}).status_code == 409
