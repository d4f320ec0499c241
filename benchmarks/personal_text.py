"""How much of the personal data in public labelled texts is found, counted in characters."""

import time
from collections.abc import Iterator

from benchmarks.harness import Row
from fairline.anonymisation.text.finding import find_personal
from tests.support.pii import labelled_texts, scores

TEXTS = {"Synthetic": "presidio_synth", "wikigold": "wikigold", "WNUT-17": "wnut17_dev"}


def run() -> Iterator[Row]:
    find_personal(["The model is loaded before the clock starts."])
    for title, name in TEXTS.items():
        records = labelled_texts(name)
        started = time.perf_counter()
        with_model = scores(records)
        speed = sum(len(record["text"]) for record in records) / (time.perf_counter() - started)
        without_model = scores(records, model=False)
        for group in with_model:
            yield {
                "Texts": title,
                "Kind": group,
                "Recall / precision": "{:.3f} / {:.3f}".format(*with_model[group]),
                "Without the model": "{:.3f} / {:.3f}".format(*without_model[group]),
                "Characters a second": f"{speed:,.0f}",
            }
