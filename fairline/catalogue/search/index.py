"""The search index. Each web process keeps one in memory, and catches up with the change log before it answers.

So it works alike on every database, is never out of date, and leaves nothing on disk to erase or to back up.
"""

import json
import threading
from collections.abc import Iterable

from django.utils import timezone
from tantivy import Index, Searcher

from fairline.catalogue.access import ANYONE, with_access
from fairline.catalogue.changelog import Follower
from fairline.catalogue.models import Dataset
from fairline.catalogue.search.entries import ANALYSERS, SCHEMA, entries_of

_DATASETS_AT_ONCE = 2000
_WRITER_BYTES = 30_000_000


class _SearchIndex:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.follower = Follower()
        self.index: Index | None = None
        self.day = timezone.localdate()

    def searcher(self) -> Searcher:
        with self.lock, self.follower.changes() as changed:
            today = timezone.localdate()
            if changed is None or self.index is None:
                self.index = _updated(_empty(), Dataset.objects.values_list("pk", flat=True))
            elif changed.exists():
                _updated(self.index, Dataset.objects.filter(uuid__in=changed).values_list("pk", flat=True))
            if today != self.day:  # an embargo ends by the calendar, even while no worker runs to log that
                ended = Dataset.objects.filter(embargo_until__range=sorted([self.day, today]))
                _updated(self.index, ended.values_list("pk", flat=True))
                self.day = today
            return self.index.searcher()


def _empty() -> Index:
    index = Index(SCHEMA)
    index.config_reader("manual")
    for name, analyser in ANALYSERS.items():
        index.register_tokenizer(name, analyser)
    return index


def _updated(index: Index, datasets: Iterable[int]) -> Index:
    keys, replacing = list(datasets), index.searcher().num_docs
    with index.writer(_WRITER_BYTES, 1) as writer:
        for key in keys if replacing else ():
            writer.delete_documents_by_term("pk", key)
        for start in range(0, len(keys), _DATASETS_AT_ONCE):
            for entry in entries_of(with_access(ANYONE).filter(pk__in=keys[start : start + _DATASETS_AT_ONCE])):
                writer.add_json(json.dumps(entry))
    index.reload()
    return index


_index = _SearchIndex()
current_searcher = _index.searcher


def is_ready() -> bool:
    return _index.index is not None or not _index.lock.locked()
