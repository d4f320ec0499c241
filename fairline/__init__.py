"""Fairline: a FAIR data catalogue that tells you what changed."""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairline.errors import InputError

if TYPE_CHECKING:
    from fairline.client.loading import load
    from fairline.toolkit.applying import apply
    from fairline.toolkit.comparing import compare, fingerprint, lineage
    from fairline.toolkit.inputs import convert, read
    from fairline.toolkit.learning import baseline
    from fairline.toolkit.profiling import profile
    from fairline.toolkit.scanning import scan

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
_MODULES = {
    "client.loading": ["load"],
    "toolkit.applying": ["apply"],
    "toolkit.comparing": ["compare", "fingerprint", "lineage"],
    "toolkit.inputs": ["convert", "read"],
    "toolkit.learning": ["baseline"],
    "toolkit.profiling": ["profile"],
    "toolkit.scanning": ["scan"],
}

# eco2ai, whose data files Fairline reads, installs pynvml, and torch then warns about it on import.
warnings.filterwarnings("ignore", "The pynvml package is deprecated")


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the web process and `--help` start without the numeric libraries.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"fairline.{module}"), name)
    raise AttributeError(f"module 'fairline' has no attribute {name!r}")
