"""Finding personal data in text: by its form, by name lists, and with a language model."""

from collections.abc import Sequence

from fairline.anonymisation.text.addresses import find_addresses
from fairline.anonymisation.text.entities import find_entities
from fairline.anonymisation.text.forms import find_forms
from fairline.anonymisation.text.found import Found, without_overlaps
from fairline.anonymisation.text.model import load_model
from fairline.anonymisation.text.names import find_introduced_names, find_listed_names
from fairline.anonymisation.text.numbers import find_declared_numbers

__all__ = ["Found", "find_personal"]


def find_personal(texts: Sequence[str], *, model: bool = True) -> list[list[Found]]:
    """What each text holds, in order and without overlaps. Raises ModelUnavailableError if the model is lacking."""
    tagger = load_model() if model and any(texts) else None
    tagged = find_entities(texts, tagger) if tagger else [[] for _ in texts]
    return [
        without_overlaps(
            [
                *find_declared_numbers(text),
                *forms,
                *find_addresses(text),
                *find_introduced_names(text),
                *entities,
                *find_listed_names(text),
            ],
            text,
        )
        for text, forms, entities in zip(texts, find_forms(texts), tagged, strict=True)
    ]
