from base64 import b64decode
from dataclasses import replace
from io import BytesIO

import pytest
from django.core.files.storage import default_storage
from PIL import Image

from fairline.catalogue.models import StoredCollection, StoredPicture, StoredTable
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS
from tests.support.pictures import coco, folders, jpeg, shots, yolo, zipped

SMALL = {"train": (4, 2, 1), "val": (1, 1, 1)}


def published(owner, files, visibility="public"):
    slug = owner.create("Shapes", visibility)
    upload = owner.upload(slug, zipped(files), "shapes.zip")
    assert upload["state"] == "ready", upload
    return slug, f"{DATASETS}{slug}/versions/latest/"


@pytest.mark.parametrize("layout", [yolo, coco])
def test_an_uploaded_collection_has_a_gallery_and_no_tables(layout, owner, client):
    some = shots(SMALL)
    slug, api = published(owner, layout(some))
    assert not StoredTable.objects.exists()
    (collection,) = client.get(api + "collections/").json()["collections"]
    assert [one["kind"] for one in collection["findings"]] == ["class_imbalance"]
    (picture,) = client.get(api + "images/", {"class": "blue", "split": "train"}).json()["results"]
    assert picture["boxes"][0]["left"] * 128 == pytest.approx(some[6].box[0], abs=0.01)
    assert Image.open(BytesIO(b64decode(picture["thumbnail"].partition(",")[2]))).size == (128, 96)
    page = client.get(f"/datasets/{slug}/versions/latest/images", {"split": "val"}).text
    assert (page.count("<figure>"), page.count('class="box"'), "“red” has 4 boxes" in page) == (3, 3, True)
    assert "/images" in client.get(f"/datasets/{slug}").text


def test_the_scan_still_holds_a_collection(owner):
    some, exif = shots(SMALL), Image.Exif()
    exif[0x013B] = "Some Photographer"
    files = yolo(some) | {"images/train/s0n0.jpg": jpeg(some[0].image, exif=exif), "images/train/s0n1.jpg": b"damaged"}
    files["labels/train/s0n2.txt"] += b"ask someone@example.org\n"
    slug = owner.create()
    upload = owner.upload(slug, zipped(files), "shapes.zip")
    assert upload["state"] == "held"
    assert all(name in str(upload["holds"]) for name in ("s0n0.jpg", "s0n1.jpg", "s0n2.txt"))
    assert owner.release(upload, reason="Agreed.")["state"] == "ready"
    images = f"{DATASETS}{slug}/versions/latest/images/"
    first, second = owner.api.get(images).json()["results"][:2]
    assert b"Photographer" not in b64decode(first["thumbnail"].partition(",")[2])
    assert second["thumbnail"] is None
    assert owner.api.get(images, {"finding": "broken_label"}).json()["count"] == 1


def test_only_readers_see_it_and_it_goes_with_its_file(owner, outsider, django_capture_on_commit_callbacks):
    slug, api = published(owner, folders(shots(SMALL)), "restricted")
    for address in (api + "images/", api + "collections/"):
        assert outsider.api.get(address).status_code == 403
    assert outsider.browser.get(f"/datasets/{slug}/versions/latest/images").status_code == 403
    assert outsider.post(api + "images/augment/", title="Mine").status_code == 403
    (part,) = StoredCollection.objects.get().parts
    assert default_storage.exists(part)
    with django_capture_on_commit_callbacks(execute=True):
        assert owner.post(f"{DATASETS}{slug}/erasures/", version="1.0.0").status_code == 202
        work()
    assert not StoredPicture.objects.exists()
    assert not default_storage.exists(part)


def test_augment_makes_a_version_whose_step_is_in_prov(owner, outsider, client):
    slug, api = published(owner, folders(shots(SMALL)))
    assert owner.post(api + "images/augment/", parameters={"target": 0}).status_code == 400
    assert outsider.post(api + "images/augment/").status_code == 403
    upload = owner.outcome(owner.post(api + "images/augment/", parameters={"seed": 4}).json()["url"])
    assert (upload["version"], upload["comparison"]["summary"]) == ("1.1.0", "5 images added.")
    turtle = client.get(f"/datasets/{slug}/versions/1.1.0", headers={"Accept": "text/turtle"}).text
    assert all(words in turtle for words in ('fl:operation "augment"', "fl:seed 4", "Added 5 training images"))
    sent = outsider.browser.post(f"/datasets/{slug}/versions/1.0.0/images", {"title": "Mine", "target": 5})
    work()
    assert "Added 8 training images" in outsider.browser.get(sent.url).text
    assert outsider.api.get(f"{DATASETS}mine/versions/latest/images/").json()["count"] == 18


def test_versions_are_compared_and_a_large_loss_is_held(owner):
    some = shots(SMALL)
    slug, _ = published(owner, folders(some))
    upload = owner.upload(slug, zipped(folders([replace(some[0], label="blue"), *some[1:]])), "shapes-2.zip")
    assert (upload["relation"], upload["comparison"]["summary"]) == ("revision", "1 image relabelled.")
    assert owner.file_names(slug) == ["shapes-2.zip"]
    assert "train/blue/s0n0.jpg" in owner.browser.get(f"/datasets/{slug}/versions/1.1.0/comparison").text
    assert "loses 4 of 10 images" in str(owner.upload(slug, zipped(folders(some[4:])), "shapes-2.zip")["holds"])


def test_a_table_in_a_collection_is_compared_too(owner):
    files = folders(shots(SMALL))
    slug, _ = published(owner, files | {"sites.csv": "site,count\na,1\nb,2\nc,3\n"})
    upload = owner.upload(slug, zipped(files | {"sites.csv": "site,count\na,1\nb,2\nc,3\nd,4\n"}), "shapes.zip")
    assert (upload["version"], upload["comparison"]["rows"]["added"]) == ("1.1.0", 1)
    assert upload["comparison"]["summary"].startswith("The same images")
