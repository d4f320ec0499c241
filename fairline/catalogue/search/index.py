"""The search index. Each web process keeps one in memory, and catches up with the change log before it answers.

So it works alike on every database, is never out of date, and leaves nothing on disk to erase or to back up.
"""

import json
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from tantivy import Index, Searcher

from fairline.catalogue.access import ANYONE, with_access
from fairline.catalogue.changelog import Follower
from fairline.catalogue.models import Dataset
from fairline.catalogue.search.entries import ANALYSERS, SCHEMA, entries_of

_DATASETS_AT_ONCE = 2000
_WRITER_BYTES = 30_000_000
_MOST_REMEMBERED = 200


@dataclass
class Snapshot:
    """The index between two changes."""

    index: Index
    searcher: Searcher
    _known: dict[Hashable, Any] = field(default_factory=dict)

    def remembered(self, key: Hashable, work_out: Callable[[], Any]) -> Any:
        """Counting takes time for every match, and the widest searches, such as the home page's, are the commonest."""
        if (found := self._known.get(key)) is None:
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
            found = self._known[key] = work_out()
        return found


class _SearchIndex:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.follower = Follower()
        self.snapshot: Snapshot | None = None
        self.day = timezone.localdate()

    def current(self) -> Snapshot:
        with self.lock, self.follower.changes() as changed:
            today = timezone.localdate()
            if changed is None or self.snapshot is None:
                self.snapshot = _updated(_empty(), Dataset.objects.all())
            elif changed.exists():
                self.snapshot = _updated(self.snapshot.index, Dataset.objects.filter(uuid__in=changed))
            if today != self.day:  # an embargo ends by the calendar, even while no worker runs to log that
                ended = Dataset.objects.filter(embargo_until__range=sorted([self.day, today]))
                self.snapshot, self.day = _updated(self.snapshot.index, ended), today
            return self.snapshot


def _empty() -> Index:
    index = Index(SCHEMA)
    index.config_reader("manual")
    for name, analyser in ANALYSERS.items():
        index.register_tokenizer(name, analyser)
    return index


def _updated(index: Index, datasets: QuerySet[Dataset]) -> Snapshot:
    keys, replacing = list(datasets.values_list("pk", flat=True)), index.searcher().num_docs
    with index.writer(_WRITER_BYTES, 1) as writer:
        for key in keys if replacing else ():
            writer.delete_documents_by_term("pk", key)
        for start in range(0, len(keys), _DATASETS_AT_ONCE):
            for entry in entries_of(with_access(ANYONE).filter(pk__in=keys[start : start + _DATASETS_AT_ONCE])):
                writer.add_json(json.dumps(entry))
    index.reload()
    return Snapshot(index, index.searcher())


_index = _SearchIndex()
current_snapshot = _index.current


def is_ready() -> bool:
    return _index.snapshot is not None or not _index.lock.locked()
