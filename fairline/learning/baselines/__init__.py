"""Baseline models: how well a column can be predicted from the others."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairline.learning.baselines.settings import Search

if TYPE_CHECKING:
    from fairline.learning.baselines.fitting import Baseline, fit_baseline, recheck
    from fairline.learning.baselines.model import load_model

__all__ = ["Baseline", "Search", "fit_baseline", "load_model", "recheck"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a form can be made from `Search` without the numeric libraries.
    if name in __all__:
        return getattr(import_module(f"{__name__}.{'model' if name == 'load_model' else 'fitting'}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
