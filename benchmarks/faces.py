"""Covering faces, beside deface. Fairline searches four orientations and deface one."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

import av
import numpy as np
from PIL import Image

import fairline
from benchmarks.harness import WORK, Peer, Row, duration, race, typical_seconds
from fairline.anonymisation.media import cover_faces, inspect_media
from tests.support.needs import public_data

DEFACE = Peer("deface", ("deface==1.5.0", "onnx", "onnxruntime"))
GIVEN, COVERED = WORK / "faces", WORK / "faces-covered"
BACKENDS = {"deface as installed": "opencv", "deface with onnxruntime": "onnxrt"}
FRAMES, ROUNDS = 48, 3


def run() -> Iterator[Row]:
    for folder in (GIVEN, COVERED):
        folder.mkdir(parents=True, exist_ok=True)
    photos = sorted(public_data("faces").glob("*.jpg"))
    yield from (_coverage(photos, turns) for turns in range(4))
    album = _album(photos * 4)
    files, video = sorted(album.iterdir()), _panning_video(photos[0])
    yield _race(f"{len(files)} photos of 500 px, one by one", files, lambda: [_anonymise(file) for file in files])
    yield _race("The same, as a folder", files, lambda: _anonymise(album))
    yield _race(f"{FRAMES} frames of 720p video", [video], lambda: _anonymise(video))


def _anonymise(source: Path) -> object:
    return fairline.apply(source, "anonymise", out=COVERED / source.name)


def _album(photos: Sequence[Path]) -> Path:
    (album := GIVEN / "album").mkdir(exist_ok=True)
    for number, photo in enumerate(photos):
        shutil.copyfile(photo, album / f"{number}.jpg")
    return album


def _coverage(photos: Sequence[Path], turns: int) -> Row:
    labelled = json.loads((photos[0].parent / "boxes.json").read_text())
    covered, left = [], 0
    for photo in photos:
        Image.open(photo).rotate(90 * turns, expand=True).save(given := GIVEN / "turned.png")
        cover_faces(given, given.name, copy := COVERED / given.name, style="mask")
        pixels = np.rot90(np.asarray(Image.open(copy)), -turns)
        covered += [not pixels[y : y + h, x : x + w].any() for x, y, w, h in labelled[photo.name]]
        cover_faces(given, given.name, copy)
        left += inspect_media(copy, copy.name).faces
    quality = f"{sum(covered)} of {len(covered)} faces wholly covered, {left} detected afterwards"
    return {"Job": f"Photos turned {90 * turns}°", "Quality": quality}


def _race(job: str, files: Sequence[Path], action: Callable[[], object]) -> Row:
    """The contenders take turns, so that other load on the machine falls on all of them."""
    rounds = [
        [typical_seconds(action, 1), *(DEFACE.seconds(backend, COVERED, *files) for backend in BACKENDS.values())]
        for _ in range(ROUNDS)
    ]
    ours, *theirs = map(median, zip(*rounds, strict=True))
    races = {name: race(ours, seconds) for name, seconds in zip(BACKENDS, theirs, strict=True)}
    return {"Job": job, "Time": duration(ours), **races}


def _panning_video(photo: Path) -> Path:
    scene = np.asarray(Image.open(photo).resize((1280 + 2 * FRAMES, 960)))
    with av.open(path := GIVEN / "panning.mp4", "w") as video:
        track = video.add_stream("libx264", rate=25, width=1280, height=720)
        for number in range(FRAMES):
            video.mux(track.encode(av.VideoFrame.from_ndarray(scene[:720, 2 * number : 2 * number + 1280].copy())))
        video.mux(track.encode(None))
    return path
