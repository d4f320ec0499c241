"""`fairline.profile`."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from fairline.plain import Json, as_json, read_json
from fairline.tables.options import Precedent, ReadOptions
from fairline.toolkit.inputs import is_path, means_images, read, read_with, refuse_for_images


def profile(
    source: Any,
    *,
    rules: Any = None,
    reference: Any = None,
    tolerance: float = 0,
    valid_days: float | None = None,
    **options: Any,
) -> Json:
    """Describe a table or an image collection, and say how good it is.

    `rules` is a Table Schema or its path. `reference` is a table of true values, which a number must come
    within `tolerance` of. `valid_days` is how long the data stays current.
    """
    from fairline.quality.profile import profile_table
    from fairline.quality.schema import checked_schema, declared_markers

    if means_images(source, options.get("table")):
        from fairline.toolkit.images import profile_images

        refuse_for_images(rules=rules, reference=reference, valid_days=valid_days)
        return profile_images(Path(source))
    schema = checked_schema(read_json(Path(rules)) if is_path(rules) else rules or {})
    markers = [*ReadOptions.parse({"missing": options.get("missing")}).missing, *declared_markers(schema)]
    options["missing"] = markers
    table = read(source, **options)
    found = as_json(profile_table(table, schema, timedelta(days=valid_days) if valid_days else None))
    if reference is not None:
        from fairline.versioning.accuracy import measure_accuracy

        truth = read_with(reference, None, ReadOptions(), Precedent(table.read_as, table.types))
        found["accuracy"] = as_json(measure_accuracy(table, truth, tolerance))
        found["quality"]["accuracy"] = found["accuracy"]["share"]
    return found
