"""Generated image collections: one pure-coloured shape on a grey background that no other picture has."""

import json
from dataclasses import dataclass
from io import BytesIO
from zipfile import ZipFile

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {"red": (230, 10, 10), "green": (10, 230, 10), "blue": (10, 10, 230)}
BALANCED = {"train": (6, 6, 6), "val": (2, 2, 2), "test": (1, 1, 1)}
SKEWED = BALANCED | {"train": (12, 4, 2)}


@dataclass
class Shot:
    stem: str
    split: str
    label: str
    box: tuple  # left, top, width and height in pixels
    image: Image.Image
    sideways: bool = False  # stored on its side, with the EXIF tag that rights it

    def encoded(self):
        if not self.sideways:
            return jpeg(self.image)
        exif = Image.Exif()
        exif[0x0112] = 6
        return jpeg(self.image.transpose(Image.Transpose.ROTATE_90), exif=exif)


def jpeg(image, **options):
    return encoded(image, "JPEG", **{"quality": 95, "subsampling": 0} | options)


def encoded(image, kind, **options):
    image.save(content := BytesIO(), kind, **options)
    return content.getvalue()


def shots(counts=BALANCED, seed=0, size=(128, 96)):
    rng, made = np.random.default_rng(seed), []
    for split, numbers in counts.items():
        for label in np.repeat(list(COLOURS), numbers).tolist():
            grey = Image.fromarray(rng.integers(60, 190, (6, 8), dtype=np.uint8))
            image = grey.resize(size, Image.Resampling.BICUBIC).convert("RGB")
            width, height = (int(rng.integers(side // 6, side // 3)) for side in size)
            left, top = int(rng.integers(size[0] - width)), int(rng.integers(size[1] - height))
            ImageDraw.Draw(image).rectangle([left, top, left + width - 1, top + height - 1], COLOURS[label])
            made.append(Shot(f"s{seed}n{len(made)}", split, label, (left, top, width, height), image))
    return made


def folders(some):
    return {f"{one.split}/{one.label}/{one.stem}.jpg".lstrip("/"): one.encoded() for one in some}


def yolo(some):
    files = {"data.yaml": f"names: [{', '.join(COLOURS)}]\n".encode()}
    for one in some:
        (x, y, w, h), (width, height) = one.box, one.image.size
        values = [(x + w / 2) / width, (y + h / 2) / height, w / width, h / height]
        line = " ".join([str(list(COLOURS).index(one.label)), *(f"{value:.6f}" for value in values)])
        files[f"images/{one.split}/{one.stem}.jpg"] = one.encoded()
        files[f"labels/{one.split}/{one.stem}.txt"] = f"{line}\n".encode()
    return files


def coco(some, as_stored=False):
    """With `as_stored`, a sideways picture is labelled by a tool that ignores EXIF."""
    files, documents = {}, {}
    categories = [{"id": number, "name": name} for number, name in enumerate(COLOURS)]
    for number, one in enumerate(some):
        (x, y, w, h), (width, height) = one.box, one.image.size
        if one.sideways and as_stored:
            x, y, w, h, width, height = y, width - x - w, h, w, height, width
        document = documents.setdefault(one.split, {"images": [], "annotations": [], "categories": categories})
        document["images"].append({"id": number, "file_name": f"{one.stem}.jpg", "width": width, "height": height})
        keys = {"id": number, "image_id": number, "category_id": list(COLOURS).index(one.label)}
        document["annotations"].append(keys | {"bbox": [x, y, w, h]})
        files[f"{one.split}2017/{one.stem}.jpg"] = one.encoded()
    return files | {
        f"annotations/instances_{split}2017.json": json.dumps(one).encode() for split, one in documents.items()
    }


def zipped(files):
    with ZipFile(content := BytesIO(), "w") as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return content.getvalue()


def unzipped(content):
    with ZipFile(BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
