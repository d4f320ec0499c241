"""Generated YOLO collections of 640 × 480 JPEGs, in which 5% of the training images leak into `val` as smaller,
brighter and more compressed copies."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageEnhance

import fairline
from benchmarks.harness import Row, duration
from fairline.meter import metered
from tests.support.pictures import jpeg, shots, yolo, zipped

SIZE = (640, 480)
BATCH = {"train": (48, 24, 8), "val": (6, 5, 5)}  # with its four leaks, a hundred images
LEAKS = 4


def run() -> Iterator[Row]:
    for batches in (1, 30):
        with TemporaryDirectory() as folder:
            yield _row(Path(folder), batches)


def _batch(seed: int) -> dict[str, bytes]:
    some = shots(BATCH, seed, SIZE)
    for one in some[:LEAKS]:
        worn = jpeg(ImageEnhance.Brightness(one.image.resize((320, 240))).enhance(1.1), quality=50)
        some.append(replace(one, stem=f"leak-{one.stem}", split="val", image=Image.open(BytesIO(worn))))
    return yolo(some)


def _row(folder: Path, batches: int) -> Row:
    source, out = folder / "images.zip", folder / "balanced.zip"
    source.write_bytes(zipped({name: body for seed in range(batches) for name, body in _batch(seed).items()}))
    with metered() as profiling:
        profile = fairline.profile(source)
    with metered() as augmenting:
        fairline.apply(source, "augment", out=out)
    with metered() as comparing:
        added = fairline.compare(source, out)["images"]["added"]
    alike = [one for one in profile["findings"] if one["kind"] in ("split_leak", "near_duplicate")]
    files = [file for one in alike for file in one["files"]]
    costs = {"profile": profiling, "augment": augmenting, "compare": comparing}
    return {
        "Images": f"{profile['images']:,}",
        **{name: f"{duration(cost.seconds)} ({duration(cost.cpu_seconds)} CPU)" for name, cost in costs.items()},
        "Copies made": f"{added:,}",
        "Leaks found": f"{sum('leak-' in file['name'] for file in files)} of {LEAKS * batches}",
        "False matches": str(sum("leak-" not in file["name"] + file["detail"] for file in files)),
    }
