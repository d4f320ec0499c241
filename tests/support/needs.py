"""Things that a fresh machine may lack."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("FAIRLINE_TESTS_DATA") or ROOT.parent / "shared" / "data")


def lacking(reason):
    if os.environ.get("FAIRLINE_TESTS_MAY_SKIP") == "no":
        pytest.fail(reason)
    pytest.skip(reason)


def public_data(name):
    if not (DATA / name).exists():
        lacking(f"needs the public test data: {name}")
    return DATA / name
