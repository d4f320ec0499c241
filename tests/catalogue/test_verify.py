import os
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from datetime import timedelta
from io import BytesIO
from uuid import uuid4
from zipfile import ZipFile

import polars as pl
import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone
from PIL import Image

from fairline.catalogue import keys, purging
from fairline.catalogue.models import (
    ChangeIndex,
    Dataset,
    File,
    Installation,
    Job,
    Rendering,
    StoredCollection,
    StoredTable,
    UploadFile,
)
from fairline.catalogue.storage import store_file
from fairline.catalogue.upkeep import collecting
from fairline.catalogue.upkeep.formats import mark_format
from fairline.catalogue.upkeep.verifying import verify
from fairline.provenance.renderings import render_missing
from fairline.worker.repairing import repair
from fairline.worker.runner import work
from tests.support.samples import csv, readings, with_cell


@pytest.fixture(autouse=True)
def own_store(settings, tmp_path, transactional_db):
    folder = {"BACKEND": "fairline.catalogue.storage.FolderStorage", "OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES, settings.IN_BUCKET = settings.STORAGES | {"default": folder}, False


def content_of(key):
    with default_storage.open(key) as content:
        return content.read()


def flip_a_bit(key):
    content = content_of(key)
    default_storage.save(key, ContentFile(content[:20] + bytes([content[20] ^ 1]) + content[21:]))


def zipped(members):
    with ZipFile(buffer := BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def picture(shade):
    Image.new("RGB", (32, 32), (shade, 90, 20)).save(buffer := BytesIO(), "PNG")
    return buffer.getvalue()


def derived():
    tables = [*StoredTable.objects.all(), *ChangeIndex.objects.all()]
    frames = [pl.read_parquet(content_of(row.parts[0])).to_dicts() for row in tables]
    return frames, [content_of(row.parts[0]) for row in StoredCollection.objects.all()]


def test_every_field_that_names_a_key_is_declared():
    found = {
        (model, field.name)
        for model in apps.get_app_config("catalogue").get_models()
        for field in model._meta.fields
        if field.name == "parts" or "storage key" in field.help_text or "in the store" in field.help_text
    }
    assert found <= {(model, field) for model, holder in keys.HOLDERS.items() for field in holder.fields}


def test_whatever_is_derived_is_rebuilt_as_it_was(owner):
    slug, frame = owner.create(), readings(60)
    owner.upload(slug, frame)
    owner.upload(slug, with_cell(frame, 3, frame.columns[1], 1.5))
    members = {"a.csv": "day;level\n01/02/2024;1,200\n02/02/2024;-200\n", "b.csv": "code\n1\n2\n"}
    owner.upload(owner.create("Archive"), zipped(members), "all.zip", date_order="dmy", decimal=",", missing="-200")
    pictures = {f"{kind}/{i}.png": picture(40 * i + len(kind)) for kind in ("oak", "birch") for i in range(3)}
    owner.upload(owner.create("Trees"), zipped(pictures), "trees.zip")
    render_missing()
    before = derived()
    assert verify().clean
    for i, named in enumerate(keys.needed(without=(File,))):
        (flip_a_bit if i % 2 else default_storage.delete)(named.key)
    Rendering.objects.update(ttl=b"noise")

    report = verify()
    assert not report.clean
    assert {one.what for one in report.damage} == {"table", "change index", "thumbnails", "rendering"}
    repair(report)
    assert report.clean, report.to_json()
    assert derived() == before
    again = verify()
    assert (again.damage, again.unreferenced, again.without_checksum) == ([], 0, 0)


def test_a_damaged_original_is_named_and_nothing_is_rebuilt_from_it(owner):
    owner.upload(owner.create(), readings(30))
    flip_a_bit(File.objects.get().key)
    default_storage.delete(StoredTable.objects.get().parts[0])
    repair(report := verify())
    assert [(one.what, one.problem, one.repaired) for one in report.damage] == [
        ("file", "altered", False),
        ("table", "missing", False),
    ]
    assert (report.damage[0].dataset, report.damage[0].used_as) == ("readings", ["1.0.0/data.csv"])
    assert len(verify().damage) == 2


def test_sending_the_same_bytes_again_mends_a_damaged_original(owner):
    owner.upload(slug := owner.create(), b"These are the words that were sent.", "notes.txt")
    flip_a_bit(File.objects.get().key)
    owner.upload(slug, b"These are the words that were sent.", "notes.txt")
    default_storage.save("mail/one.eml", ContentFile(b"It is no leftover."))
    assert ((report := verify()).damage, report.unreferenced) == ([], 0)


def test_a_file_that_is_deleted_during_the_check_is_no_damage(owner, monkeypatch):
    owner.upload(owner.create(), readings(30))
    listed = list(keys.needed())
    File.objects.all().delete()
    monkeypatch.setattr(keys, "needed", lambda: listed)
    assert verify().clean


def age(key):
    os.utime(default_storage.path(key), (time.time() - 2 * 86_400,) * 2)
    return key


def test_only_old_leftovers_of_known_datasets_are_collected(owner):
    owner.upload(owner.create(), readings(30))
    dataset = Dataset.objects.get()
    unused = store_file(dataset, ContentFile(b"refused"))
    store_file(dataset, ContentFile(b"arriving"))
    File.objects.update(touched=timezone.now() - timedelta(days=2))
    store_file(dataset, ContentFile(b"arriving"))
    left, *_ = (
        default_storage.save(key, ContentFile(b"x"))
        for key in [f"{dataset.uuid}/tables/left", f"{uuid4()}/files/of-another-catalogue", "notes.txt"]
    )
    before = {*map(age, keys.stored_keys()), default_storage.save(f"{dataset.uuid}/tables/new", ContentFile(b"x"))}

    mark_format()
    collecting.collect_if_due()
    assert not Job.objects.filter(kind=Job.Kind.COLLECTION).exists()
    Installation.objects.update(collected=timezone.now() - timedelta(days=2))
    collecting.collect_if_due()
    work()
    assert before - set(keys.stored_keys()) == {unused.key, left}
    assert verify().clean


def test_bytes_that_arrive_again_just_before_they_are_collected_stay(owner, monkeypatch):
    slug, body = owner.create(), csv(readings(30))
    key = age(store_file(Dataset.objects.get(), ContentFile(body)).key)
    File.objects.update(touched=timezone.now() - timedelta(days=2))
    delete, sent = purging.delete_bytes, []

    def after_an_upload(key):
        sent.append(owner.send(slug, body))
        return delete(key)

    monkeypatch.setattr(purging, "delete_bytes", after_an_upload)
    collecting.collect()
    assert owner.outcome(sent[0])["state"] == "ready"
    assert content_of(key) == body


@pytest.mark.only_on("postgresql")  # SQLite has one writer at a time
def test_bytes_that_arrive_again_just_as_they_expire_stay(owner):
    slug, body, sending = owner.create(), b"Sent twice.", []
    owner.post(owner.send(slug, body, "notes.txt") + "discard/")
    UploadFile.objects.update(expires=timezone.now())

    def send():
        with closing(connection):
            return owner.send(slug, body, "notes.txt")

    def once_found_unused(execute, sql, *rest):
        result = execute(sql, *rest)
        if sql.startswith('SELECT "catalogue_file"') and "NOT" in sql and not sending:
            sending.append(pool.submit(send))
            wait(sending, 1)  # in vain, if the file is locked
        return result

    with ThreadPoolExecutor(1) as pool, connection.execute_wrapper(once_found_unused):
        purging.drop_expired()
    assert owner.outcome(sending[0].result())["state"] == "ready"
    assert content_of(File.objects.get().key) == body
