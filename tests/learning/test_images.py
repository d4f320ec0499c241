import json
from collections import Counter
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageEnhance, ImageOps

import fairline
from fairline import InputError
from fairline.cli import local
from fairline.learning.images import duplicates
from fairline.learning.images.collection import Picture
from tests.support.pictures import COLOURS, SKEWED, coco, encoded, folders, jpeg, shots, unzipped, yolo, zipped

LAYOUTS = pytest.mark.parametrize("layout", [folders, yolo, coco])


@pytest.fixture
def packed(saved):
    return lambda files, name="images.zip": saved(zipped(files), name)


@pytest.fixture
def augment(packed, tmp_path):
    def run(files, **parameters):
        fairline.apply(packed(files), "augment", out=tmp_path / "out.zip", **parameters)
        return unzipped((tmp_path / "out.zip").read_bytes())

    return run


def faults(path):
    findings = fairline.profile(path)["findings"]
    return {one["kind"]: [file["name"].rpartition("/")[2] for file in one["files"]] for one in findings}


def name_of(files, shot):
    return next(name for name in files if name.endswith(f"/{shot.stem}.jpg"))


@LAYOUTS
def test_a_clean_collection_has_no_findings(layout, packed):
    found = fairline.profile(packed({f"set/{name}": body for name, body in layout(shots()).items()}))
    assert (found["layout"], found["findings"]) == (layout.__name__, [])
    assert found["splits"] == {"train": 18, "val": 6, "test": 3}
    assert {one["name"]: one["count"] for one in found["classes"]} == dict.fromkeys(COLOURS, 9)


@LAYOUTS
def test_every_planted_fault_in_the_pictures_is_found_and_no_other(layout, packed):
    some = shots(SKEWED)
    some.append(replace(some[0], stem="twin", image=ImageEnhance.Brightness(some[0].image).enhance(1.1)))
    shrunk = Image.open(BytesIO(jpeg(some[1].image.resize((64, 48)), quality=50))).resize((128, 96))
    some.append(replace(some[1], stem="leak", split="val", image=shrunk))
    some.append(replace(shots(seed=1, size=(18, 18))[0], stem="tiny"))
    files = layout(some)
    files[name_of(files, some[2])] = files[name_of(files, some[2])][:900]
    files[name_of(files, some[3])] = encoded(some[3].image, "PNG")
    files[name_of(files, some[4])] = jpeg(some[4].image.convert("CMYK"))
    assert {kind: set(names) for kind, names in faults(packed(files)).items()} == {
        "corrupt": {"s0n2.jpg"},
        "near_duplicate": {"twin.jpg"},
        "split_leak": {"s0n1.jpg", "leak.jpg"},
        "odd_size": {"tiny.jpg"},
        "odd_format": {"s0n3.jpg", "s0n4.jpg"},
        "class_imbalance": set(),
    }


def test_broken_and_orphan_yolo_labels_are_found(packed):
    files = yolo(shots())
    lines = [
        "0 0.5 0.5 0.2",
        "7 0.5 0.5 0.2 0.2",
        "0 60 40 20 20",
        "0 0.5 0.5 0 0.2",
        "cat 1 1 1 1",
        "0 nan 0.5 0.1 0.1",
    ]
    for number, line in enumerate(lines):
        files[f"labels/train/s0n{number}.txt"] += line.encode()
    files["labels/train/gone.txt"] = files.pop("labels/train/s0n9.txt")
    assert faults(packed(files)) == {
        "broken_label": [f"s0n{number}.txt" for number in range(6)],
        "orphan_label": ["gone.txt"],
        "unlabelled": ["s0n9.jpg"],
    }


def test_broken_and_orphan_coco_labels_are_found(packed):
    files, name = coco(shots()), "annotations/instances_train2017.json"
    document = json.loads(files[name])
    good = document["annotations"][0]
    wrong = [{"bbox": [120, 5, 30, 9]}, {"bbox": None}, {"bbox": [9, 9, -3, 3]}, {"category_id": 9}, {"image_id": 99}]
    document["annotations"] += [good | change for change in wrong]
    document["images"].append({"id": 50, "file_name": "gone.jpg"})
    files |= {name: json.dumps(document), "annotations/instances_test2017.json": '{"annotations": ['}
    counts = {kind: len(names) for kind, names in faults(packed(files)).items()}
    assert counts == {"broken_label": 5, "orphan_label": 2, "unlabelled": 3}


def test_a_class_called_train_is_not_a_split(packed):
    files = folders(shots({"": (3, 3, 3)}))
    found = fairline.profile(packed({name.replace("red", "train"): body for name, body in files.items()}))
    assert ([one["name"] for one in found["classes"]], found["splits"]) == (["blue", "green", "train"], {})


@pytest.mark.parametrize("table", ["records.json", "records.csv"])
def test_a_few_figures_beside_a_table_are_no_collection(packed, table):
    content = {"records.json": '[{"a": 1}, {"a": 2}]', "records.csv": "a\n1\n2\n"}[table]
    assert fairline.profile(packed(folders(shots()[:2]) | {table: content}))["rows"] == 2


def test_the_search_for_duplicates_stays_linear_when_all_hashes_collide(monkeypatch):
    rng, compared = np.random.default_rng(0), Counter()
    monkeypatch.setattr(duplicates, "_same_scene", lambda one, _: compared.update([one]))
    assert not duplicates.alike_groups([Picture(str(n), str(n), look=1, sketch=rng.bytes(768)) for n in range(600)])
    assert max(compared.values()) <= 32


def test_a_picture_past_the_pixel_limit_is_not_decoded(packed):
    files = folders(shots()) | {"train/red/vast.png": encoded(Image.new("1", (9100, 9000)), "PNG")}
    (finding,) = fairline.profile(packed(files))["findings"]
    assert "limit on the pixels" in finding["files"][0]["detail"]


def boxes_in(files):
    """Each training picture with its class and its box in pixels, read without the code under test."""
    if "data.yaml" in files:
        for name in (name for name in files if name.startswith("images/train")):
            number, x, y, w, h = map(float, files[name.replace("images", "labels").replace("jpg", "txt")].split())
            size = ImageOps.exif_transpose(Image.open(BytesIO(files[name]))).size
            yield name, int(number), np.array([x - w / 2, y - h / 2, x + w / 2, y + h / 2]) * (size * 2)
    else:
        document = json.loads(files["annotations/instances_train2017.json"])
        names = {entry["id"]: entry["file_name"] for entry in document["images"]}
        assert len({one["id"] for one in document["annotations"]}) == len(document["annotations"])
        for one in document["annotations"]:
            x, y, w, h = one["bbox"]
            yield f"train2017/{names[one['image_id']]}", one["category_id"], np.array([x, y, x + w, y + h])


def extent_of(content, channel):
    pixels = np.asarray(Image.open(BytesIO(content)), dtype=int)
    rows, columns = np.nonzero(pixels[..., channel] - np.delete(pixels, channel, axis=2).max(axis=2) > 80)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


@pytest.mark.parametrize("layout", [yolo, coco, lambda some: coco(some, as_stored=True)])
def test_augmented_boxes_fit_their_objects(layout, augment):
    some = [replace(one, sideways=number % 2 == 0) for number, one in enumerate(shots(SKEWED))]
    result = augment(layout(some), turn=True, target=20)
    boxes = list(boxes_in(result))
    assert Counter(number for _, number, _ in boxes) == {0: 20, 1: 20, 2: 20}
    copies = [(result[name], number, box) for name, number, box in boxes if "_aug" in name]
    assert len({content for content, _, _ in copies}) == 42
    for content, number, box in copies:
        assert not Image.open(BytesIO(content)).getexif()
        assert np.abs(extent_of(content, number) - box).max() <= 1.5


def test_outlines_move_with_their_objects(augment):
    files = yolo(shots(SKEWED))
    for name in (name for name in files if name.endswith(".txt")):
        number, x, y, w, h = map(float, files[name].split())
        corners = [x - w / 2, y - h / 2, x + w / 2, y - h / 2, x + w / 2, y + h / 2]
        files[name] = " ".join(map(str, [int(number), *corners])).encode()
    result = augment(files)
    for name in (name for name in result if "_aug" in name and name.endswith(".jpg")):
        number, *values = map(float, result[name.replace("images", "labels").replace("jpg", "txt")].split())
        points = np.reshape(values, (3, 2)) * (128, 96)
        assert np.abs(extent_of(result[name], int(number)) - [*points.min(0), *points.max(0)]).max() <= 1.5


@LAYOUTS
def test_augment_balances_training_and_leaves_the_rest_alone(layout, augment, packed):
    files = layout(shots(SKEWED))
    result = augment(files)
    assert all("train" in name for name in {*files, *result} if files.get(name) != result.get(name))
    assert all(result[name] == files[name] for name in files if name.endswith(".jpg"))
    found = fairline.profile(packed(result))
    assert found["layout"] == layout.__name__
    assert [one["splits"] for one in found["classes"]] == [{"train": 12, "val": 2, "test": 1}] * 3
    assert {one["kind"] for one in found["findings"]} <= {"near_duplicate"}
    assert result == augment(files) != augment(files, seed=1)


def test_augment_follows_and_extends_lists_of_splits(augment):
    some = shots(SKEWED)
    files = yolo([replace(one, split="all") for one in some])
    for split in SKEWED:
        files[f"{split}.txt"] = "".join(f"./images/all/{one.stem}.jpg\n" for one in some if one.split == split).encode()
    result = augment(files)
    listed = result["train.txt"].decode().split()
    assert (len(listed), result["val.txt"]) == (36, files["val.txt"])
    assert {line[2:].partition("_aug")[0] for line in listed if "_aug" in line} == {
        f"images/all/{one.stem}" for one in some[12:18]
    }


def test_a_picture_that_is_also_held_out_is_not_copied(augment):
    some = shots(SKEWED)
    result = augment(folders([*some, replace(some[17], split="test")]))
    assert {name.partition("_aug")[0] for name in result if "blue" in name and "_aug" in name} == {"train/blue/s0n16"}


def test_augment_refuses_what_it_cannot_do(packed, saved, tmp_path):
    source, out = packed(folders(shots())), tmp_path / "out"
    stray = packed(folders(shots()) | {"../stray.md": "text"}, "stray.zip")
    for path, parameters, words in [
        (saved("a\n1\n"), {"out": out}, "needs an image collection"),
        (source, {"out": source}, "outside the collection"),
        (source, {"out": tmp_path}, "exists"),
        (source, {"out": out, "target": 0}, "target"),
        (stray, {"out": out}, "leads out"),
        (packed(folders(shots({"val": (2, 2, 2)})), "val.zip"), {"out": out}, "no labelled training images"),
    ]:
        with pytest.raises(InputError, match=words):
            fairline.apply(path, "augment", **parameters)
    assert {path.suffix for path in tmp_path.iterdir()} == {".zip", ".csv"}


@LAYOUTS
def test_versions_are_compared_by_their_images(layout, packed):
    old = shots()
    new = [*old[3:], *shots(seed=1)[:2], replace(old[0], label="blue")]
    new[0] = replace(new[0], image=ImageEnhance.Contrast(new[0].image).enhance(0.8))
    found = fairline.compare(packed(layout(old), "old.zip"), packed(layout(new)))
    assert (found["relation"], found["bump"]) == ("revision", "minor")
    assert found["summary"] == "2 images added, 2 images removed, 1 image changed and 1 image relabelled."


@pytest.mark.parametrize(
    ("new", "labels"),
    [
        (lambda: yolo(shots()), ("identical", "none")),
        (lambda: coco(shots()), ("alternate", "patch")),
        (
            lambda: yolo([replace(one, stem=f"s0n{n}") for n, one in enumerate(shots(seed=1))]),
            ("continuation", "minor"),
        ),
        (lambda: yolo(shots()) | {"data.yaml": "names: [green, red, blue]"}, ("revision", "major")),
        (lambda: yolo(shots(seed=1)) | {"data.yaml": "names: [a, b, c]"}, ("unrelated", "major")),
    ],
)
def test_the_relation_and_bump_fit_the_change(new, labels, packed):
    found = fairline.compare(packed(yolo(shots()), "old.zip"), packed(new()))
    assert (found["relation"], found["bump"]) == labels


def test_the_commands_take_zips_and_folders(packed, tmp_path):
    def run(command, *arguments):
        return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output

    source, out = packed(yolo(shots(SKEWED))), tmp_path / "balanced"
    assert "“red” has 12 boxes, but “blue” 2 and “green” 4" in run(local.profile, source)
    assert "Added 18 training images" in run(local.apply, source, "augment", "flip=false", "seed=3", "-o", out)
    assert json.loads(run(local.profile, out, "--json"))["images"] == 45
    assert run(local.compare, source, out).startswith("revision (minor)\n18 images added.")
    assert "most_copies" in run(local.operations, "augment")
