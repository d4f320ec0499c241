"""Reading a file, profiling it and making the HTML report."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import tables
from benchmarks.harness import FAIRLINE, FG_DATA_PROFILING, WORK, Peer, Row, duration, race, run_command, typical_run

SKRUB = Peer("skrub", ("skrub==0.11.0", "python-calamine", "pyarrow"))

# As the peers are timed: in a fresh process, from after the imports.
_IN_PYTHON = """
import sys, time, fairline.quality.profile
from fairline import profile
from fairline.toolkit.report import report_page
started = time.perf_counter()
report_page(profile(sys.argv[1]), "")
print(time.perf_counter() - started)
"""


def run() -> Iterator[Row]:
    yield _row("Large table, 10,000 rows", tables.large_csv(10_000), FG_DATA_PROFILING, SKRUB)
    yield _row("Large table, 1,000,000 rows", tables.large_csv(10**6), FG_DATA_PROFILING, SKRUB)
    yield _row("Large table, 10,000,000 rows", tables.large_csv(10**7))
    yield _row("Semicolons and decimal commas, 1,000,000 rows", tables.european_csv(10**6), SKRUB)
    yield _row("xlsx, 100,000 rows", tables.workbook(100_000), SKRUB)
    yield _row("2,000 columns, 5,000 rows", tables.wide_csv(5_000, 2_000), SKRUB)
    yield _row("Quoted prose, 250,000 rows", tables.text_csv(250_000), SKRUB)


def _row(label: str, path: Path, *peers: Peer) -> Row:
    ours = median(float(run_command([sys.executable, "-c", _IN_PYTHON, path]).output) for _ in range(3))
    command = typical_run([*FAIRLINE, "profile", path, "--html", WORK / "report.html"])
    row = {
        "Input": f"{label} ({path.stat().st_size / 1e6:,.0f} MB)",
        "In Python": duration(ours),
        "Whole command": f"{duration(command.seconds)}, {command.megabytes:,.0f} MB",
    }
    return row | {peer.name.replace("_", "-"): race(ours, peer.seconds(path)) for peer in peers}
