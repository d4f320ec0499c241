"""Training baselines, and checking them on later versions."""

import time
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from fairline.catalogue.models import Baseline, BaselineCheck, Dataset
from fairline.catalogue.outages import refusal
from fairline.catalogue.parts import open_table
from fairline.catalogue.services import learning
from fairline.catalogue.services.baselines import announce
from fairline.errors import InputError
from fairline.meter import metered
from fairline.phrases import quoted
from fairline.plain import plain

_SECONDS_BETWEEN_LOOKS = 1


def train_baseline(baseline_id: int) -> None:
    from fairline.learning.baselines import Search, fit_baseline

    waiting = Baseline.objects.filter(pk=baseline_id, **learning.UNFINISHED)
    if (baseline := waiting.select_related("table").first()) is None:
        return
    started, search = timezone.now(), Search.model_validate(baseline.parameters)
    try:
        with metered() as cost:
            fitted = fit_baseline(open_table(baseline.table), search, while_wanted(waiting))
    except InputError as error:
        waiting.update(error=refusal(error))
        return
    with transaction.atomic():
        kept = learning.keep(baseline, fitted.model, report=fitted.report, cost=plain(cost), started=started)
        if kept and baseline.shared:
            announce(Dataset.lock(baseline.dataset_id))


def while_wanted(waiting: QuerySet[Any]) -> Callable[..., None]:
    """A progress callback that stops the work once its row has been deleted, which frees the lane."""
    looked = time.monotonic()

    def look(*_: Any) -> None:
        nonlocal looked
        if time.monotonic() - looked >= _SECONDS_BETWEEN_LOOKS:
            looked = time.monotonic()
            if not waiting.exists():
                raise InputError("It is no longer wanted.")

    return look


def check_baseline(check_id: int) -> None:
    from fairline.learning.baselines import recheck

    waiting = BaselineCheck.objects.filter(pk=check_id, **learning.UNFINISHED)
    if (check := waiting.select_related("baseline", "version").first()) is None:
        return
    trained = check.baseline.report or {}
    try:
        source = _successor(check)
        unchanged = source.table.pk == check.baseline.table_id
        found = trained if unchanged else recheck(open_table(source.table), trained, while_wanted(waiting)).report
        if found["score"] is None:
            raise InputError("The held-out rows give no score.")
    except InputError as error:
        waiting.update(error=refusal(error))
    else:
        waiting.update(
            report={part: found[part] for part in ("score", "trivial", "warnings")} | {"table": source.label}
        )


def _successor(check: BaselineCheck) -> learning.Input:
    """The table of the same name or, where that has gone, the one with the target and most columns in common."""
    baseline, inputs = check.baseline, learning.inputs_of(check.version)
    target, before = baseline.parameters["target"], {name for name, _ in baseline.table.columns}
    same = [one for one in inputs if (one.file, one.table.name) == (baseline.source, baseline.source_table)]
    if not (fitting := [one for one in same or inputs if target in one.columns]):
        raise InputError(f"The column {quoted(target)} is no longer there.")
    return max(fitting, key=lambda one: len(before.intersection(one.columns)))
