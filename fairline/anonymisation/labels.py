"""The names of the treatments, apart from the code that carries them out, so that the web process need not load it."""

from typing import Literal

Treatment = Literal["pseudonymise", "remove", "category", "mask", "redact", "generalise", "shift-dates", "noise"]
