"""The manual: its examples run, its links lead somewhere, and its generated pages are current."""

import json
import re
import runpy
import shutil

import numpy as np
import pytest

from fairline.errors import InputError
from fairline.exchange.deliveries import SECRET_PREFIX, _signed
from fairline.variables import VARIABLES
from tests.support.example_files import FILES, write_file
from tests.support.examples import Reader, steps_of
from tests.support.needs import ROOT, lacking
from tests.support.samples import csv, readings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {page.stem: steps for page in PAGES[1:] if (steps := steps_of(page))}
# By page, and by how the example starts.
EXCUSED = {
    ("catalogue", "fairline serve --demo"): "It never ends, and the `service` fixture is this very command.",
    ("operations", "docker compose"): "It needs Docker. test_roles.py runs the compose file's commands as processes.",
}


@pytest.fixture(scope="module")
def catalogue(service):
    """The demo, and the datasets that examples take to be the reader's own."""
    service.create("Weir gauge")
    service.upload(service.create("River levels"), csv(readings(100)), "levels.csv")
    service.wait_for_demo()
    return service


def for_baselines(_service, monkeypatch):
    """The examples would search for half a minute."""
    monkeypatch.setattr("fairline.learning.baselines.settings.Search.trials", 2)
    monkeypatch.setattr("fairline.learning.baselines.settings.Search.budget", 1)


def for_changes(_service, _monkeypatch):
    secret = f"{SECRET_PREFIX}c2VjcmV0"
    body = json.dumps({"type": "released", "timestamp": "2025-01-01T00:00:00Z", "data": {"dataset": "a"}}).encode()
    return {"secret": secret, "body": body, "headers": _signed(secret, "1", body)}


def for_portals(service, monkeypatch):
    from mlcroissant._src.core import constants

    monkeypatch.setattr(constants, "DOWNLOAD_PATH", type(constants.DOWNLOAD_PATH)(service.folder / "croissant"))


def for_privacy(_service, _monkeypatch):
    from fairline.anonymisation.media import yunet

    try:
        yunet.detect(np.zeros((64, 64, 3), np.uint8))
    except InputError as error:
        lacking(str(error))


# What a page needs besides files. Each may return names for its Python examples.
PREPARATIONS = {
    "baselines": for_baselines,
    "changes": for_changes,
    "portals": for_portals,
    "privacy": for_privacy,
}
MARKS = {"backups": pytest.mark.only_on("sqlite")}  # its example restores into an embedded installation


def excuse_for(page, step):
    return next((key for key in EXCUSED if key[0] == page and step.code.startswith(key[1])), None)


@pytest.mark.parametrize("page", [pytest.param(page, marks=MARKS.get(page, ())) for page in EXAMPLES])
def test_the_examples_do_what_they_say(page, catalogue, tmp_path, monkeypatch):
    steps = [step for step in EXAMPLES[page] if not excuse_for(page, step)]
    words = set(re.findall(r"[\w.-]+", "".join(step.code for step in steps)))
    if missing := [program for program in words & {"curl", "openssl"} if not shutil.which(program)]:
        lacking(f"needs {missing[0]}")
    for name in words & FILES.keys():
        write_file(name, tmp_path)
    names = PREPARATIONS[page](catalogue, monkeypatch) if page in PREPARATIONS else None
    reader = Reader(catalogue, tmp_path, monkeypatch, names or {})
    for step in steps:
        reader.follow(step)


def test_every_excuse_is_still_needed():
    assert {excuse_for(page, step) for page, steps in EXAMPLES.items() for step in steps} == {*EXCUSED, None}


@pytest.mark.parametrize(
    "block",
    [
        "sh\nfairline operations no-such-one",
        "sh\nfalse | cat",
        "console\n$ echo 1.0.0\n1.1.0",
        "python\n1 / 0",
        "\nfairline --help",
    ],
)
def test_a_wrong_example_fails(block, service, saved, tmp_path, monkeypatch):
    (step,) = steps_of(saved(f"```{block}\n```\n", "page.md"))
    with pytest.raises((AssertionError, InputError, ZeroDivisionError)):
        Reader(service, tmp_path, monkeypatch, {}).follow(step)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    broken = [
        f"{page.name}: {path}#{anchor}"
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
        if not (target := page.parent / path if path else page).exists()
        or (anchor and anchor not in anchors_of(target))
    ]
    assert broken + [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize(("page", "argument"), [("reference", ""), ("settings", " settings")])
def test_a_generated_page_is_what_the_code_gives(page, argument):
    made = runpy.run_path(str(ROOT / "scripts/reference"))[page]()
    assert made == (ROOT / f"docs/{page}.md").read_text(), f"run: scripts/reference{argument} > docs/{page}.md"


def test_every_variable_in_the_code_or_the_manual_is_declared():
    text = "".join(path.read_text() for path in [*(ROOT / "fairline").rglob("*.py"), *PAGES])
    assert set(re.findall(r"FAIRLINE_(?!TESTS_)\w*[A-Z]\b", text)) == set(VARIABLES)
