"""From a table to a learning problem: its order, its task, and which rows serve which purpose."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairline.errors import InputError
from fairline.learning.baselines.encoding import Encoder, Inputs, Matrix, is_dated
from fairline.learning.baselines.settings import Search
from fairline.learning.baselines.target import Target
from fairline.phrases import counted, listed, quoted
from fairline.tables.table import Floats, Rows, Table, as_floats, sample_rows

_FEWEST_ROWS = 10
_MOST_CHANNELS = 8
_WINDOW = 17
_AGGREGATE_WINDOW = 129  # long enough for a whole washing programme, at a row a minute
_CELLS_A_SECOND = 1_000_000  # of the encoded matrix, for each second of the budget
_MOST_CELLS = 50_000_000


@dataclass
class Problem:
    encoder: Encoder
    target: Target
    inputs: Inputs
    truth: Matrix
    training: Rows
    held_out: Rows
    source_rows: Rows  # where each row of the inputs stands in the table
    ordered: bool
    clock: str | None
    aggregate: str | None
    warnings: list[str]

    @property
    def folds(self) -> list[tuple[Rows, Rows]]:
        """The rows to learn from and to validate on, all of them training rows. Small tables get more folds."""
        rows, few = self.training, len(self.training) < 3000
        if self.ordered:
            blocks = np.array_split(rows, 6 if few else 4)
            return [(np.concatenate(blocks[:at]), blocks[at]) for at in range(3, len(blocks))]
        # Dealt out class by class, so that each fold has its share of each.
        dealt = np.argsort(np.argsort(self.truth[rows], kind="stable")) if self.target.classes else np.arange(len(rows))
        return [(rows[dealt % 5 != fold], rows[dealt % 5 == fold]) for fold in range(5 if few else 1)]


def pose(table: Table, search: Search) -> Problem:
    warnings: list[str] = []
    features = _features(table, search, warnings)
    clock = _clock(table, search.target)
    ordered = clock is not None or bool(search.ordered or (search.window or 1) > 1 or search.task == "disaggregation")
    if clock is not None and search.ordered is False:
        warnings.append(f"The rows are in the order of {quoted(clock.name)}, so they were not shuffled.")
    source_rows = _rows_to_use(table, search, features, ordered, clock, warnings)
    frame = table.take(source_rows, [*features, search.target])
    labels = frame[search.target]
    known = _labelled(labels, warnings)
    classify = _is_classification(labels.gather(known), search)
    training, held_out = _split(frame, known, search, ordered, classify)

    learnt = frame[training]
    if learnt[search.target].n_unique() == 1:
        raise InputError(f"{quoted(search.target)} has only one value in the training rows: there is nothing to learn.")
    aggregate = _aggregate(learnt, search) if ordered else None
    if classify and not aggregate:
        target = Target.of_classes(labels)
    else:
        target = Target.of_numbers(labels.gather(training), "disaggregation" if aggregate else "regression")
    truth = target.encode(labels)
    _warn_of_few(target, truth[training], truth[held_out], warnings)
    encoder = Encoder.fit(learnt.drop(search.target), ordered)
    # Many rows to one moment are a panel, whose neighbouring rows belong to different things.
    panel = clock is not None and clock.n_unique() < 0.9 * len(clock)
    if ordered and search.ordered is not False and (search.window or not panel):
        _add_windows(encoder, learnt, truth[training], search, aggregate)
        training = training[training + encoder.window - 1 - encoder.now < held_out[0]]
    inputs = encoder.encode(frame)
    dated = None if clock is None else clock.name
    return Problem(encoder, target, inputs, truth, training, held_out, source_rows, ordered, dated, aggregate, warnings)


def _features(table: Table, search: Search, warnings: list[str]) -> list[str]:
    """The chosen columns, or else all but the constant ones and row numbers."""
    if absent := [name for name in (search.target, *(search.features or [])) if name not in table.types]:
        raise InputError(f"The table has no column {listed(map(quoted, absent))}.")
    if table.rows < _FEWEST_ROWS:
        raise InputError(f"A baseline needs at least {_FEWEST_ROWS} rows.")
    if search.features:
        return list(dict.fromkeys(search.features))
    sample = table.sample(max(2000, 2_000_000 // len(table.names)))
    varied = [values.name for values in sample if values.name != search.target and values.n_unique() > 1]
    if not varied:
        raise InputError("The table has no other column that varies, to predict the target from.")
    unique = [name for name in varied if table.types[name] == "integer" and sample[name].n_unique() == len(sample)]
    counters = [name for name in unique if _counts_rows(table[name])]
    if not 0 < len(counters) < len(varied):
        return varied
    warnings.append(f"Left out, as mere row numbers: {listed(map(quoted, counters))}.")
    return [name for name in varied if name not in counters]


def _clock(table: Table, target: str) -> pl.Series | None:
    """A column of dates that runs one way. A few steps back are allowed, as when summer time ends."""
    for name, dtype in table.schema.items():
        if is_dated(dtype) and name != target:
            moments = table[name].drop_nulls()
            steps = np.diff(moments.to_physical().to_numpy())
            fewer, more = sorted([(steps > 0).sum(), (steps < 0).sum()])
            if more > 1 and fewer <= 0.01 * more and len(moments) > table.rows / 2:
                return moments
    return None


def runs_backwards(moments: pl.Series) -> bool:
    known = moments.drop_nulls()
    return len(known) > 1 and bool(known[0] > known[-1])


def _rows_to_use(
    table: Table, search: Search, features: list[str], ordered: bool, clock: pl.Series | None, warnings: list[str]
) -> Rows:
    """Oldest first, and no more than the budget and the memory allow."""
    width = sum(20 if table.types[name] == "text" else 2 for name in features)
    if ordered:
        width += min(len(features), _MOST_CHANNELS) * max(_AGGREGATE_WINDOW, search.window or 0) // 2
    most = max(2000, int(min(_CELLS_A_SECOND * search.budget, _MOST_CELLS) / max(width, 50)))
    if table.rows > most:
        warnings.append(f"{'The latest' if ordered else 'A sample of'} {most:,} of the {table.rows:,} rows were used.")
    if not ordered:
        return sample_rows(table.rows, most)
    return np.arange(table.rows)[:: -1 if clock is not None and runs_backwards(clock) else 1][-most:].copy()


def _labelled(labels: pl.Series, warnings: list[str]) -> Rows:
    known = np.flatnonzero(np.isfinite(as_floats(labels)) if labels.dtype.is_numeric() else labels.is_not_null())
    if len(known) < _FEWEST_ROWS:
        raise InputError(f"A baseline needs at least {_FEWEST_ROWS} rows with a value in {quoted(labels.name)}.")
    if len(known) < len(labels):
        warnings.append(f"Left out: {counted(len(labels) - len(known), 'row')} without a value to predict.")
    return known


def _is_classification(labels: pl.Series, search: Search) -> bool:
    if not labels.dtype.is_numeric():
        if search.task not in (None, "classification") or (labels.dtype.is_temporal() and not search.task):
            raise InputError(f"{quoted(labels.name)} is not a column of numbers, so it can only be classified.")
        return True
    if search.task:
        return search.task == "classification"
    distinct = labels.n_unique()
    return distinct <= 2 or (labels.dtype.is_integer() and distinct <= min(10, len(labels) / 5))


def _split(frame: pl.DataFrame, known: Rows, search: Search, ordered: bool, classify: bool) -> tuple[Rows, Rows]:
    if ordered:
        cut = len(known) - max(1, round(search.holdout * len(known)))
        return known[:cut], known[cut:]
    # Drawn by content, so that a row keeps its side in the next version and the two scores can be compared.
    rows = pl.DataFrame({"row": known, "content": frame[known].hash_rows(search.seed)})
    rows = rows.with_columns(copy=pl.int_range(pl.len()).over("content"))
    rows = rows.with_columns(
        draw=rows.select("content", "copy").hash_rows(search.seed),
        group=frame[search.target].gather(known) if classify else 0,
    ).sort("draw")
    size = pl.len().over("group")
    share = pl.min_horizontal(size - 1, pl.max_horizontal((size * search.holdout).round(), 1))
    aside = rows.select(pl.int_range(pl.len()).over("group") < share).to_series()
    if not aside.any():
        raise InputError(f"No value of {quoted(search.target)} occurs twice, so there are no classes to learn.")
    return rows["row"].filter(~aside).to_numpy(), rows["row"].filter(aside).to_numpy()


def _warn_of_few(target: Target, training: Matrix, held_out: Matrix, warnings: list[str]) -> None:
    if len(held_out) < 30:
        warnings.append(f"The score rests on only {counted(len(held_out), 'row')}, so it is a rough one.")
    if target.classes and (rare := int((np.bincount(training, minlength=len(target.classes)) < 5).sum())):
        warnings.append(f"Too rare to learn well: {counted(rare, 'class', 'classes')} with under 5 training rows.")
    if target.classes and held_out.min() == held_out.max():
        warnings.append("The held-out rows are all of one class, so the score says little.")


def _counts_rows(values: pl.Series) -> bool:
    steps = np.diff(as_floats(values))
    return bool((steps > 0).all() and (steps == 1).mean() > 0.9)


def _aggregate(learnt: pl.DataFrame, search: Search) -> str | None:
    """The column of which the target is one part: it is never much smaller, and it steps when the target does."""
    if search.task not in (None, "disaggregation") or not learnt[search.target].dtype.is_numeric():
        return None
    part = as_floats(learnt[search.target])
    wholes = {one.name: as_floats(one) for one in learnt if one.dtype.is_numeric() and one.name != search.target}
    covering = {name: float((whole >= 0.9 * part).mean()) for name, whole in wholes.items()}
    if search.task and not wholes:
        raise InputError("Disaggregation needs a column of numbers with the aggregate.")
    mostly_off = part.min() >= 0 and np.median(part) < 0.1 * np.quantile(part, 0.999) and part.max() > 1
    evident = [name for name in wholes if mostly_off and covering[name] > 0.95 and _echoes(wholes[name], part)]
    return max(evident or (list(wholes) if search.task else []), key=lambda name: covering[name], default=None)


def _echoes(whole: Floats, part: Floats) -> bool:
    steps = np.diff(part)
    return bool(0.7 < np.nansum(np.diff(whole) * steps) / np.square(steps).sum() < 1.3)


def _add_windows(encoder: Encoder, learnt: pl.DataFrame, truth: Matrix, search: Search, aggregate: str | None) -> None:
    window = search.window or min(_AGGREGATE_WINDOW if aggregate else _WINDOW, len(truth) // 20)
    if window > len(truth) / 2:
        raise InputError(f"A window of {window} rows needs at least {2 * window} training rows.")
    numbers = [column for column in encoder.columns if column.kind == "number"]
    if window < 2 or not numbers:
        return
    centred = truth - truth.mean()
    signals = {column.name: column.encode(learnt[column.name])[0] for column in numbers}
    ranked = sorted(signals, key=lambda name: (name != aggregate, -abs(signals[name] @ centred)))
    encoder.channels, encoder.window = ranked[:_MOST_CHANNELS], window
    # A meter's record is taken apart after the event. Anything else may be a forecast, so it sees no later row.
    encoder.now = window // 2 if aggregate else window - 1
