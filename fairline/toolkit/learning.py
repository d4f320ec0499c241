"""The public functions that learn from a table."""

from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fairline.errors import InputError
from fairline.learning import baselines
from fairline.plain import Json
from fairline.toolkit.inputs import read


def baseline(source: Any, target: str, *, out: str | PathLike[str] | None = None, **options: Any) -> Json:
    """Find how well `target` can be predicted from the other columns, and write the best model to `out`.

    The options are those of a search, which docs/baselines.md lists, and those of `read`.
    """
    settings = {name: options.pop(name) for name in baselines.Search.model_fields if name in options}
    search = _search(settings | {"target": target})
    if out is not None and not Path(out).parent.is_dir():
        raise InputError(f"Cannot write {out}: there is no such folder.")
    found = baselines.fit_baseline(read(source, **options), search)
    if out is not None:
        try:
            Path(out).write_bytes(found.model)
        except OSError as error:
            raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    return found.report


def _search(settings: Json) -> baselines.Search:
    try:
        return baselines.Search.model_validate({name: value for name, value in settings.items() if value is not None})
    except ValidationError as error:
        from fairline.toolkit.operations import explain

        raise InputError(f"baseline: {explain(error)}") from error
