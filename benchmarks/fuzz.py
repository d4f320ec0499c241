"""Seeded damage to valid files. Each must be read or refused, in a process with 3 GB and 20 s for each file."""

import faulthandler
import resource
import subprocess
import sys
import traceback
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row
from tests.support.fuzzing import READERS, is_read

CASES, SECONDS, BYTES = 500, 20, 3 * 10**9


def run() -> Iterator[Row]:
    for reader in READERS:
        counts = Counter(outcomes(reader, 0, CASES))
        read, refused = counts.pop("read", 0), counts.pop("refused", 0)
        yield {"Reader": reader, "Read": str(read), "Refused": str(refused), "Faults": "; ".join(counts) or "0"}


def outcomes(reader: str, seed: int, end: int) -> Iterator[str]:
    """A case that kills its process is a fault, and a new process goes on after it."""
    while seed < end:
        done = subprocess.run([sys.executable, "-m", __spec__.name, reader, str(seed), str(end)], capture_output=True)
        yield from (lines := done.stdout.decode().splitlines())
        if (seed := seed + len(lines)) < end:
            yield f"seed {seed}: the process ended with {done.returncode}"
            seed += 1


def _outcome(reader: str, seed: int, folder: Path) -> str:
    faulthandler.dump_traceback_later(SECONDS, exit=True)
    try:
        return "read" if is_read(reader, seed, folder) else "refused"
    except BaseException as error:  # a panic in Rust is no Exception
        place = [frame for frame in traceback.extract_tb(error.__traceback__) if "/fairline/" in frame.filename][-1:]
        where = "".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in place)
        return f"seed {seed}: {where} {ascii(error)[:120]}"


if __name__ == "__main__":
    import os

    import django

    resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with TemporaryDirectory() as scratch:
        for number in range(int(sys.argv[2]), int(sys.argv[3])):
            print(_outcome(sys.argv[1], number, Path(scratch)), flush=True)
