"""Fairline: a FAIR data catalogue that tells you what changed."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairline.errors import InputError

if TYPE_CHECKING:
    from fairline.client.loading import load
    from fairline.toolkit.functions import apply, compare, convert, fingerprint, lineage, profile, read, scan
    from fairline.toolkit.learning import baseline

__all__ = [
    "InputError",
    "apply",
    "baseline",
    "compare",
    "convert",
    "fingerprint",
    "lineage",
    "load",
    "profile",
    "read",
    "scan",
]
_MODULES = {"baseline": "fairline.toolkit.learning", "load": "fairline.client.loading"}

# eco2ai, whose data files Fairline reads, installs pynvml, and torch then warns about it on import.
warnings.filterwarnings("ignore", "The pynvml package is deprecated")


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the web process and `--help` start without the numeric libraries.
    if name in __all__:
        return getattr(import_module(_MODULES.get(name, "fairline.toolkit.functions")), name)
    raise AttributeError(f"module 'fairline' has no attribute {name!r}")
