"""Scoring what is found in text against the public labelled texts, character by character."""

import json

from fairline.anonymisation.text.finding import find_personal
from tests.support.needs import public_data

# Each group: the labels of the public data, and the kinds that answer them.
GROUPS = {
    "names": ({"PERSON"}, {"name"}),
    "e-mail": ({"EMAIL"}, {"email"}),
    "IBAN": ({"IBAN"}, {"iban"}),
    "cards": ({"CREDIT_CARD"}, {"card"}),
    "phones": ({"PHONE"}, {"phone"}),
    "addresses and places": ({"ADDRESS", "LOCATION", "ZIP_CODE"}, {"address", "place"}),
}


def labelled_texts(name):
    with (public_data("pii-text") / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def scores(records, *, model=True):
    """Recall and precision for each group that the records have labels for. A span of the wrong kind is a miss."""
    found = find_personal([record["text"] for record in records], model=model)
    labelled = [[(span["start"], span["end"], span["type"]) for span in record["spans"]] for record in records]
    answered = [[(span.start, span.end, span.kind) for span in spans] for spans in found]
    results = {}
    for group, (labels, kinds) in GROUPS.items():
        truth, ours = _characters(labelled, labels), _characters(answered, kinds)
        if truth:
            results[group] = len(truth & ours) / len(truth), len(truth & ours) / max(len(ours), 1)
    return results


def _characters(spans_by_text, kinds):
    return {
        (row, position)
        for row, spans in enumerate(spans_by_text)
        for start, end, kind in spans
        if kind in kinds
        for position in range(start, end)
    }
