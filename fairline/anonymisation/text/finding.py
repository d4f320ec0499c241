"""Finding personal data in text: by its form, by name lists, and with a language model."""

from collections.abc import Sequence

from fairline.anonymisation.text.addresses import find_addresses
from fairline.anonymisation.text.forms import find_forms
from fairline.anonymisation.text.found import Found, without_overlaps
from fairline.anonymisation.text.model import load_model
from fairline.anonymisation.text.names import find_listed_names

__all__ = ["Found", "find_personal"]


def find_personal(texts: Sequence[str], *, model: bool = True) -> list[list[Found]]:
    """What each text holds, in order and without overlaps. Raises ModelUnavailableError if the model is lacking."""
    tagger = load_model() if model and any(texts) else None
    tagged = tagger.find(texts) if tagger else [[] for _ in texts]
    return [
        without_overlaps([*forms, *find_addresses(text), *entities, *find_listed_names(text)], text)
        for text, forms, entities in zip(texts, find_forms(texts), tagged, strict=True)
    ]
