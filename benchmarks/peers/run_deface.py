import os
import sys
import time
from pathlib import Path

from deface.centerface import CenterFace
from deface.deface import image_detect, video_detect

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # deface imports onnxruntime only when it makes a detector
target, *sources = map(Path, sys.argv[2:])
detector = CenterFace(backend=sys.argv[1])
options = {"centerface": detector, "threshold": 0.2, "replacewith": "mosaic", "mask_scale": 1.3, "ellipse": False}
options |= {"draw_scores": False, "enable_preview": False}
started = time.perf_counter()
for source in sources:
    paths = str(source), str(target / source.name)
    if source.suffix == ".mp4":
        video_detect(*paths, cam=False, nested=False, ffmpeg_config={"codec": "libx264"}, **options)
    else:
        image_detect(*paths, keep_metadata=False, **options)
print(time.perf_counter() - started)
