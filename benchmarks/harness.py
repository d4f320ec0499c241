"""What every benchmark shares. A benchmark is a module whose `run` yields the rows of its table."""

import subprocess
import sys
import time
import venv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile

FOLDER = Path(__file__).parent
WORK = FOLDER / ".work"
FAIRLINE = [sys.executable, "-m", "fairline"]

Row = dict[str, str]


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def run_command(command: Sequence[object]) -> Run:
    """Wall time and peak resident memory of a whole command."""
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        peak = 0
        while process.poll() is None:
            peak = max(peak, peak_kilobytes(process.pid))
            time.sleep(0.005)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read()[-2000:]}")
        return Run(seconds, peak * 1024 / 1e6, output.read())


def peak_kilobytes(pid: int) -> int:
    # Not getrusage: for a child, that reports at least what this process held when it forked.
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return 0
    return next((int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM")), 0)


def typical_run(command: Sequence[object], repeats: int = 3) -> Run:
    return sorted((run_command(command) for _ in range(repeats)), key=lambda run: run.seconds)[repeats // 2]


def typical_seconds(action: Callable[[], object], repeats: int = 3) -> float:
    def timed() -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return median(timed() for _ in range(repeats))


@dataclass(frozen=True)
class Peer:
    """Another tool, in an environment of its own."""

    name: str
    requirements: tuple[str, ...]

    def program(self, name: str) -> Path:
        folder = WORK / "peers" / self.name
        stamp = folder / "installed"
        if not stamp.exists() or stamp.read_text() != repr(self.requirements):
            venv.create(folder, clear=True, with_pip=True)
            run_command([folder / "bin/pip", "install", *self.requirements])
            stamp.write_text(repr(self.requirements))
        return folder / "bin" / name

    def seconds(self, *arguments: object, repeats: int = 1) -> float:
        """Run peers/run_NAME.py, which prints how long its job took. The peer is not charged for its imports."""
        command = [self.program("python"), FOLDER / "peers" / f"run_{self.name}.py", *arguments]
        return median(float(run_command(command).output.split()[-1]) for _ in range(repeats))


FG_DATA_PROFILING = Peer("fg_data_profiling", ("fg-data-profiling==4.20.0", "setuptools<80"))


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s" if seconds < 999 else f"{seconds:,.0f} s"


def race(ours: float, theirs: float) -> str:
    return f"{duration(theirs)} ({theirs / ours:.1f}×)"


def markdown(rows: Sequence[Row]) -> str:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [headings, ["---"] * len(headings), *([row.get(heading, "") for heading in headings] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
