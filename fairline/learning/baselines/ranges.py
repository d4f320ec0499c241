"""Each family's parameters: where the search starts, and what it or a user may choose."""

from dataclasses import dataclass
from typing import Any

from fairline.phrases import listed, quoted
from fairline.plain import Json

BLEND = "blend"
SEQUENCE_FAMILIES = ("gru", "lstm", "autoencoder")


@dataclass(frozen=True)
class Range:
    """Whole numbers if the default is one. The search moves on a log scale unless the range reaches zero."""

    default: float
    low: float
    high: float
    searched: bool = True  # if not, the fit itself stops when more does not help

    def checked(self, name: str, value: Any) -> float:
        whole = isinstance(self.default, int)
        if type(value) not in (int, float) or not self.low <= value <= self.high or (whole and value % 1):
            raise ValueError(f"{name} must be a {'whole ' * whole}number from {self.low:g} to {self.high:g}")
        return int(value) if whole else float(value)


@dataclass(frozen=True)
class Choice:
    options: tuple[str, ...]

    @property
    def default(self) -> str:
        return self.options[0]

    def checked(self, name: str, value: Any) -> str:
        if value not in self.options:
            raise ValueError(f"{name} must be one of {', '.join(self.options)}")
        return str(value)


_SCALING = Choice(("standard", "squashed"))
_EPOCHS = Range(50, 1, 2000, searched=False)
_SEQUENCE: dict[str, Range | Choice] = {
    "units": Range(24, 8, 128),
    "learning_rate": Range(0.01, 1e-5, 0.03),
    "dropout": Range(0.1, 0, 0.6),
    "loss": Choice(("squared", "absolute")),
    "epochs": _EPOCHS,
}

# In the order in which they get their first try.
RANGES: dict[str, dict[str, Range | Choice]] = {
    "boosting": {
        "learning_rate": Range(0.08, 0.01, 0.3),
        "leaves": Range(20, 3, 128),
        "leaf_rows": Range(10, 2, 100),
        "column_share": Range(0.5, 0.15, 1),
        "penalty": Range(1.0, 0.01, 50),
        "splits": Choice(("best", "random")),
        "loss": Choice(("huber", "absolute", "squared")),
        "stages": Choice(("gated", "single")),
        "rounds": Range(200, 1, 3000, searched=False),
    },
    "linear": {"penalty": Range(1.0, 1e-3, 1000), "scaling": _SCALING},
    "combinatorial": {"states": Range(3, 2, 6), "other_states": Range(4, 1, 16)},
    "forest": {
        "leaf_rows": Range(2, 1, 50),
        "column_share": Range(0.3, 0.05, 1),
        "splits": Choice(("random", "best")),
        "trees": Range(100, 1, 500, searched=False),
    },
    "mlp": {
        "units": Range(64, 8, 256),
        "layers": Range(2, 1, 8),
        "learning_rate": Range(0.003, 1e-5, 0.03),
        "penalty": Range(0.01, 1e-5, 10),
        "scaling": Choice(("squashed", "standard")),
        "epochs": _EPOCHS,
    },
    "tree": {"depth": Range(8, 1, 24), "leaf_rows": Range(5, 1, 200)},
    **dict.fromkeys(SEQUENCE_FAMILIES, _SEQUENCE),
}


def checked_parameters(family: Any, given: Any) -> Json:
    """All of a family's parameters: the given ones, which must be in range, and defaults for the rest."""
    if not isinstance(family, str) or family not in RANGES or not isinstance(given, dict):
        raise ValueError(f"a model must be one of {', '.join(RANGES)}, with its parameters by name")
    ranges = RANGES[family]
    if unknown := [name for name in given if name not in ranges]:
        raise ValueError(f"{family} has no parameter {quoted(unknown[0])}; it has {listed(ranges, 10)}")
    return {name: allowed.checked(name, given.get(name, allowed.default)) for name, allowed in ranges.items()}


def checked_members(parameters: Json) -> list[Json]:
    """A blend's members, each with its `model`, `parameters` and `weight`."""
    members = parameters.get("members")
    listing = isinstance(members, list) and all(isinstance(member, dict) for member in members)
    if not members or not listing or len(members) > len(RANGES) or len(parameters) > 1:
        raise ValueError(f"a blend takes only members: up to {len(RANGES)}, each with model, parameters and weight")
    return [
        {
            "model": member.get("model"),
            "parameters": checked_parameters(member.get("model"), member.get("parameters", {})),
            "weight": Range(1.0, 0.001, 1).checked("weight", member.get("weight", 1)),
        }
        for member in members
    ]
