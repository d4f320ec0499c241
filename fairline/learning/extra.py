from importlib import import_module
from typing import Any

from fairline.errors import InputError


def from_extra(module: str) -> Any:
    """A library of the `learn` extra."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"This needs {error.name}. Install it with: pip install 'fairline[learn]'") from error
