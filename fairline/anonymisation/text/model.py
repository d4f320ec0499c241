"""Getting the model that recognises names and places."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fairline.errors import InputError

if TYPE_CHECKING:
    from fairline.anonymisation.text.tagger import Tagger

DEFAULT_MODEL = "dslim/distilbert-NER"
SETTING = "FAIRLINE_NAME_MODEL"
_SECONDS_TO_ANSWER = 15
_FILES = ("config.json", "tokenizer.json", "model.safetensors")


class ModelUnavailableError(InputError):
    """The model is neither on this machine nor to be fetched."""


def chosen_model() -> str | None:
    """A name on the hub or a folder, or None where the operator chose the name lists alone."""
    source = os.environ.get(SETTING, "").strip() or DEFAULT_MODEL
    return None if source.lower() == "none" else source


def load_model() -> "Tagger | None":
    source = chosen_model()
    return _load(source) if source else None


@cache
def _load(source: str) -> "Tagger":
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        folder = _folder(source)
        from fairline.anonymisation.text.tagger import Tagger

        return Tagger(folder)
    except Exception as error:  # the hub's client and the readers of weights share no narrower class
        cause = str(error).strip().partition("\n")[0][:160].rstrip(".")
        raise ModelUnavailableError(
            f"The model that finds names, {source}, is not available ({cause}). "
            f"Set {SETTING} to a folder that holds it, or to 'none' to use the name lists alone."
        ) from error


def _folder(source: str) -> Path:
    folder = Path(source).expanduser()
    if not (folder.is_dir() or folder.is_absolute() or source.startswith(".")):
        folder = [_fetched(source, name) for name in _FILES][-1].parent
    if missing := [name for name in _FILES if not (folder / name).is_file()]:
        raise FileNotFoundError(f"the folder lacks {', '.join(missing)}")
    return folder


def _fetched(repository: str, name: str) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, name)
    if isinstance(cached, str):
        return Path(cached)
    # The download itself would retry for half a minute where the hub is out of reach.
    get_hf_file_metadata(hf_hub_url(repository, name), timeout=_SECONDS_TO_ANSWER)
    return Path(hf_hub_download(repository, name))
