"""Trying a recipe on the start of a table."""

import os

from fairline.catalogue.models import Preview
from fairline.catalogue.outages import refusal
from fairline.catalogue.parts import open_table
from fairline.errors import InputError
from fairline.plain import Json, plain
from fairline.quality.profile import profile_table
from fairline.tables.table import Table
from fairline.toolkit.recipes import Recipe, run_recipe
from fairline.versioning.diff.table import diff_tables
from fairline.versioning.distributions import overlays

_ROWS, _CELLS = 20_000, 1_000_000


def make_preview(preview_id: int) -> None:
    if preview := Preview.objects.filter(pk=preview_id).select_related("table").first():
        try:
            outcome: Json = {"result": _result(open_table(preview.table), Recipe.parse(preview.recipe))}
        except InputError as error:
            outcome = {"error": refusal(error)}
        Preview.objects.filter(pk=preview_id).update(**outcome)


def _result(whole: Table, recipe: Recipe) -> Json:
    table = Table(whole.data.lazy().head(min(_ROWS, _CELLS // len(whole.names))).collect())
    run = run_recipe(recipe, table, secret=os.urandom(32))  # any reader may preview, so not the real key
    before, after = (plain(profile_table(one)) for one in (table, run.table))
    earlier = {series["column"]: series for series in before["series"]}
    return run.to_json() | {
        "partial": table.rows < whole.rows,
        "before": _gist(before),
        "after": _gist(after),
        "series": [
            {"before": earlier[series["column"]], "after": series}
            for series in after["series"]
            if earlier.get(series["column"], series)["mean"] != series["mean"]
        ],
        "distributions": plain(overlays(diff_tables(table, run.table))),
    }


def _gist(profile: Json) -> Json:
    return {"columns": len(profile["columns"])} | {part: profile[part] for part in ("rows", "quality", "findings")}
