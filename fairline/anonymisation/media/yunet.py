"""The YuNet face detector: from a chosen file, the `faces` extra, or the hub."""

import os
import threading
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np

from fairline.anonymisation.media.boxes import LEAST_CONFIDENCE, Boxes, Detector, Pixels, from_rectangles
from fairline.anonymisation.media.runtime import fast_detector
from fairline.errors import InputError

_REPOSITORY, _MODEL_FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"
_LOADING = threading.Lock()
# OpenCV and yuface keep their working memory between calls.
_ONE_AT_A_TIME = threading.Lock()


def detect(bgr: Pixels) -> Boxes:
    """Upright faces, from about 10 to 300 pixels across."""
    with _LOADING:
        detector = _detector(os.environ.get("FAIRLINE_FACE_MODEL", ""))
    return detector(np.ascontiguousarray(bgr))


@cache
def _detector(chosen: str) -> Detector:
    if chosen:
        return _through_opencv(_model_in(Path(chosen)))
    if fast := fast_detector():
        return fast
    model = _model_from_hub()
    return _through_opencv(model) if model else _through_yuface()


def _model_in(place: Path) -> Path:
    for model in (place, place / _MODEL_FILE, *sorted(place.glob("*.onnx"))):
        if model.is_file():
            return model
    raise InputError("FAIRLINE_FACE_MODEL names neither an ONNX file nor a folder that holds one.")


@cache
def _model_from_hub() -> Path | None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(_REPOSITORY, _MODEL_FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(_REPOSITORY, _MODEL_FILE, etag_timeout=5))
    except Exception:  # the client passes on the errors of whichever HTTP library it uses
        return None


def _through_opencv(model: Path) -> Detector:
    try:
        network = cv2.FaceDetectorYN.create(str(model), "", (320, 320), LEAST_CONFIDENCE)
    except cv2.error as error:
        raise InputError(f"{model.name} is not a YuNet model that OpenCV can load.") from error

    def faces(bgr: Pixels) -> Boxes:
        with _ONE_AT_A_TIME:
            network.setInputSize((bgr.shape[1], bgr.shape[0]))
            found: Pixels | None = network.detect(bgr)[1]
        return np.empty((0, 5)) if found is None else from_rectangles(found[:, :4], found[:, -1])

    return faces


def _through_yuface() -> Detector:
    try:
        yuface = _import_without_spinning("yuface")
    except ImportError as error:
        raise InputError(
            f"Faces cannot be looked for, because the model {_REPOSITORY} could not be fetched. "
            "Set FAIRLINE_FACE_MODEL to a folder that holds it, or install fairline[faces]."
        ) from error

    def faces(bgr: Pixels) -> Boxes:
        with _ONE_AT_A_TIME:
            percentages, boxes, _ = yuface.detect(bgr, conf=LEAST_CONFIDENCE)
        # A face that crosses the top or left edge has a negative corner, which an unsigned type would wrap.
        return from_rectangles(boxes.astype(np.int16), percentages / 100)

    return faces


def _import_without_spinning(name: str) -> ModuleType:
    """OpenMP's threads spin while they wait, which made detection twenty times slower on a busy machine."""
    if "OMP_WAIT_POLICY" in os.environ:
        return import_module(name)
    os.environ["OMP_WAIT_POLICY"] = "passive"  # read once, as the library loads
    try:
        return import_module(name)
    finally:
        del os.environ["OMP_WAIT_POLICY"]
