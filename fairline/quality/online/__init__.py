"""Checks on a stream, reading by reading: outliers, filling, drift and running metrics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairline.quality.online.checks import Checks

if TYPE_CHECKING:
    from fairline.quality.online.monitor import Monitor, Observation

__all__ = ["Checks", "Monitor", "Observation"]


def __getattr__(name: str) -> Any:
    # River and Polars load only for those who run the checks.
    if name in __all__:
        return getattr(import_module(f"{__name__}.monitor"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
