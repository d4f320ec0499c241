import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.needs import ROOT, lacking

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_tutorial_does_what_it_says(service, tmp_path):
    if not shutil.which("curl"):
        lacking("needs curl")
    blocks = "".join(re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL))
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", blocks, re.MULTILINE)
    environment = os.environ | {"FAIRLINE_URL": service.url, "FAIRLINE_TOKEN": service.token, "no_proxy": "127.0.0.1"}
    environment |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(tmp_path)}
    for command, shown in steps:
        done = subprocess.run(["sh", "-c", command], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (done.returncode, shown.strip() in done.stdout) == (0, True), (command, done.stdout, done.stderr)
    assert len(steps) >= 10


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


def test_the_reference_is_what_the_code_gives():
    made = subprocess.run([sys.executable, ROOT / "scripts/reference"], capture_output=True, text=True, check=True)
    assert made.stdout == (ROOT / "docs/reference.md").read_text(), "run: scripts/reference > docs/reference.md"


def test_every_setting_is_documented():
    named = {
        name
        for path in (ROOT / "fairline").rglob("*.py")
        for name in re.findall(r"FAIRLINE_\w*[A-Z]\b", path.read_text())
    }
    assert sorted(name for name in named if f"`{name}`" not in (ROOT / "docs/settings.md").read_text()) == []
