"""A baseline model, and its file: safetensors, with a JSON description. Loading one runs no stored code."""

import json
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from fairline.errors import InputError
from fairline.learning.baselines.encoding import Encoder, Matrix
from fairline.learning.baselines.parts import Part
from fairline.learning.baselines.problem import runs_backwards
from fairline.learning.baselines.target import Target
from fairline.learning.extra import from_extra
from fairline.phrases import listed, quoted
from fairline.tables.table import Table

_FORMAT = "fairline-baseline-1"
_ROWS_AT_ONCE = 20_000
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RuntimeError, AssertionError)


@dataclass
class Model:
    encoder: Encoder
    target: Target
    parts: list[Part]
    weights: list[float]
    clock: str | None = None  # the column that tells whether a table runs backwards in time

    def predict(self, table: Table | pl.DataFrame) -> pl.Series:
        """A number or a class for each row."""
        outputs = self.outputs(table)
        if self.target.classes:
            return pl.Series(self.target.name, self.target.classes).gather(outputs.argmax(axis=1))
        return pl.Series(self.target.name, outputs[:, 0])

    def outputs(self, table: Table | pl.DataFrame) -> Matrix:
        """For each row, the probability of each of `target.classes`, or the one number."""
        table = Table(table) if isinstance(table, pl.DataFrame) else table
        names = [column.name for column in self.encoder.columns]
        if absent := [name for name in names if name not in table.types]:
            raise InputError(f"The model needs the column {listed(map(quoted, absent))}.")
        if not table.rows:
            return np.empty((0, len(self.target.classes) or 1))
        way = -1 if self.clock in table.types and runs_backwards(table[str(self.clock)]) else 1
        frame = table.select(names)[::way]
        try:
            pieces = [self._piece(frame, start) for start in range(0, frame.height, _ROWS_AT_ONCE)]
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError("The model file is damaged.") from error
        return self.target.decode(np.concatenate(pieces))[::way]

    def _piece(self, frame: pl.DataFrame, start: int) -> Matrix:
        lead = min(start, self.encoder.window)
        inputs = self.encoder.encode(frame[start - lead : start + _ROWS_AT_ONCE + self.encoder.window])
        inputs = inputs[lead : lead + _ROWS_AT_ONCE]
        pairs = zip(self.parts, self.weights, strict=True)
        return np.asarray(sum(weight * part.predict(inputs) for part, weight in pairs))

    def to_bytes(self) -> bytes:
        description = {
            "encoder": asdict(self.encoder),
            "target": asdict(self.target),
            "parts": [{"kind": part.kind, "settings": part.settings} for part in self.parts],
            "weights": self.weights,
            "clock": self.clock,
        }
        arrays = {
            f"{number}/{name}": np.ascontiguousarray(values)
            for number, part in enumerate(self.parts)
            for name, values in part.arrays.items()
        }
        return bytes(from_extra("safetensors.numpy").save(arrays, {_FORMAT: json.dumps(description)}))


def load_model(content: bytes) -> Model:
    refusal = from_extra("safetensors").SafetensorError
    try:
        arrays = from_extra("safetensors.numpy").load(content)
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        description = json.loads(header["__metadata__"][_FORMAT])
        parts = [Part(part["kind"], {}, part["settings"]) for part in description["parts"]]
        for key, values in arrays.items():
            number, name = key.split("/")
            parts[int(number)].arrays[name] = values
        encoder = TypeAdapter(Encoder).validate_python(description["encoder"])
        target = TypeAdapter(Target).validate_python(description["target"])
        return Model(encoder, target, parts, description["weights"], description["clock"])
    except (refusal, *_DAMAGE) as error:
        raise InputError("This is not a Fairline model file.") from error
