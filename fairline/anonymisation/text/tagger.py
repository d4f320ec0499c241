"""Running a named-entity model over texts of any length."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LABELS = {"name": ("PER", "PERSON"), "place": ("LOC", "GPE")}
_WINDOW, _OVERLAP, _BATCH_TOKENS = 128, 24, 512
_MOST_THREADS = 4


@dataclass(frozen=True)
class Word:
    """A word with the model's belief that it is part of a name, and of a place."""

    start: int
    end: int
    name: float
    place: float


class Tagger:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer
        from transformers import AutoModelForTokenClassification
        from transformers.utils import logging

        logging.disable_progress_bar()
        self._network = AutoModelForTokenClassification.from_pretrained(folder, local_files_only=True).eval()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_WINDOW, stride=_OVERLAP)
        labels = [label.rpartition("-")[2] for _, label in sorted(self._network.config.id2label.items())]
        self._kinds = np.array([[label in names for names in _LABELS.values()] for label in labels], dtype=np.float32)
        if not self._kinds[:, 0].any():
            raise ValueError("it has no label for people")

    def is_common(self, word: str) -> bool:
        """Whether the word is so often written in lower case that the model has a token for it."""
        return self._tokenizer.token_to_id(word.lower()) is not None

    def read(self, sentences: Sequence[str]) -> list[list[Word]]:
        """The words of each sentence. A long one is read in overlapping windows."""
        windows = [
            (row, window)
            for row, sentence in enumerate(sentences)
            for encoding in [self._tokenizer.encode(sentence)]
            for window in (encoding, *encoding.overflowing)
        ]
        words: list[dict[int, Word]] = [{} for _ in sentences]
        batches = list(_batches(windows))
        with ThreadPoolExecutor(_batches_at_once()) as pool:
            found = pool.map(self._beliefs, ([window.ids for _, window in batch] for batch in batches))
            for (row, window), beliefs in zip(chain(*batches), chain.from_iterable(found), strict=True):
                for index, word in _words(window, beliefs):
                    words[row][index] = _combined(words[row].get(index, word), word)
        return [[own[index] for index in sorted(own)] for own in words]

    def _beliefs(self, rows: list[list[int]]) -> NDArray[np.float32]:
        import torch

        width = max(map(len, rows))
        ids = torch.tensor([row + [0] * (width - len(row)) for row in rows])
        mask = torch.arange(width) < torch.tensor([[len(row)] for row in rows])
        with torch.inference_mode():
            logits = self._network(input_ids=ids, attention_mask=mask.long()).logits
        return np.asarray(logits.float().softmax(-1).numpy() @ self._kinds)


def _batches_at_once() -> int:
    """A server's workers give torch one thread, as its own would spin while they wait for a busy core."""
    import torch

    return max(1, min(_MOST_THREADS, os.cpu_count() or 1) // torch.get_num_threads())


def _batches(windows: list[tuple[int, Any]]) -> Iterator[list[tuple[int, Any]]]:
    """Windows of like length go together, so that little is spent on padding."""
    ordered = sorted(windows, key=lambda window: -len(window[1]))
    start = 0
    while start < len(ordered):
        end = start + _BATCH_TOKENS // len(ordered[start][1])
        yield ordered[start:end]
        start = end


def _words(window: Any, beliefs: NDArray[np.float32]) -> Iterator[tuple[int, Word]]:
    tokens: dict[int, list[int]] = {}
    for token, index in enumerate(window.word_ids):
        if index is not None:
            tokens.setdefault(index, []).append(token)
    offsets = window.offsets
    for index, own in tokens.items():
        yield index, Word(offsets[own[0]][0], offsets[own[-1]][1], *beliefs[own].mean(axis=0).tolist())


def _combined(one: Word, other: Word) -> Word:
    """A word that two windows saw."""
    return Word(
        min(one.start, other.start), max(one.end, other.end), max(one.name, other.name), max(one.place, other.place)
    )
