"""Every operation, by name."""

import inspect
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from fairline.anonymisation.groups.operation import KAnonymise
from fairline.anonymisation.operation import Anonymise
from fairline.errors import InputError
from fairline.learning.features import balance, calendar, coreset, jitter, lags, reduction, selection
from fairline.learning.synthetic.operation import Synthesise
from fairline.parameters import parameters_of
from fairline.phrases import listed, quoted
from fairline.plain import Json
from fairline.quality.curation import everyday, series
from fairline.quality.curation.duplicates.operation import Deduplicate
from fairline.quality.curation.gaps.operation import Impute
from fairline.quality.curation.outliers.operation import Outliers
from fairline.tables.operation import Operation

# In the order in which they are usually wanted, which is also that of suggested steps.
_ALL: list[type[Operation]] = [
    everyday.Missing,
    everyday.Cast,
    everyday.UnifyLabels,
    everyday.Filter,
    everyday.DropColumns,
    Deduplicate,
    Outliers,
    everyday.Winsorise,
    Impute,
    series.Denoise,
    series.Resample,
    everyday.Scale,
    Anonymise,
    KAnonymise,
    Synthesise,
    everyday.Rename,
    calendar.Calendar,
    lags.Lags,
    selection.SelectFeatures,
    reduction.Reduce,
    coreset.Coreset,
    balance.Balance,
    jitter.Jitter,
]
OPERATIONS = {operation.name: operation for operation in _ALL}


def make_operation(name: object, parameters: Mapping[str, Any]) -> Operation:
    if not isinstance(name, str) or name not in OPERATIONS:
        raise InputError(f"There is no operation {quoted(name)}; there are {listed(OPERATIONS, 50)}.")
    try:
        return OPERATIONS[name].model_validate(parameters)
    except ValidationError as error:
        raise InputError(f"{name}: {explain(error)}") from error


def explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    words = "There is no such parameter" if problem["type"] == "extra_forbidden" else problem["msg"]
    return f"{''.join(f'{part}: ' for part in problem['loc'][:1])}{words.removeprefix('Value error, ').rstrip('.')}."


def describe_operations() -> list[Json]:
    return [
        {
            "name": name,
            "description": inspect.getdoc(operation),
            "parameters": parameters_of(operation),
            "schema": operation.model_json_schema(),
        }
        for name, operation in OPERATIONS.items()
    ]
