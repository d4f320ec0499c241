import pytest
from django.db import OperationalError

from fairline.catalogue import changelog
from fairline.provenance.sparql.index import Index


def test_an_index_past_its_memory_is_emptied_and_says_so(owner, settings):
    index = Index()
    settings.SPARQL_INDEX_MEGABYTES = -1000
    owner.create(visibility="public")
    assert index.catch_up()
    assert "past the limit" in index.trouble
    assert (len(index.store), index.catch_up()) == (0, False)


@pytest.mark.django_db(transaction=True)  # it closes the connection
def test_an_index_is_not_asked_while_it_cannot_follow_the_database(owner, monkeypatch):
    def away():
        raise OperationalError

    index = Index()
    assert not index.catch_up()
    with monkeypatch.context() as patch:
        patch.setattr(changelog, "position", away)
        assert index.catch_up()
        assert "database is unavailable" in index.trouble
    assert index.catch_up()
    assert not index.trouble
