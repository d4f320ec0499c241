import argparse
import os
import platform
from importlib import import_module
from pathlib import Path

from benchmarks.harness import markdown

_SUPPORT = {"__init__", "__main__", "harness", "learning_tables", "places", "population", "tables"}
NAMES = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem not in _SUPPORT)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Each prints a Markdown table.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all by default")
chosen = parser.parse_args().names or NAMES
if unknown := set(chosen) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()}")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in chosen:
    module = import_module(f"benchmarks.{name}")
    print(f"\n## {name}\n\n{module.__doc__}\n", flush=True)
    print(markdown(list(module.run())), flush=True)
