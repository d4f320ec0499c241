import json

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection

from fairline.catalogue import keys
from fairline.catalogue.models import File, Installation, Job, User, Version
from fairline.catalogue.upkeep import backup
from fairline.catalogue.upkeep.backup import back_up
from fairline.catalogue.upkeep.restore import restore
from fairline.catalogue.upkeep.verifying import verify
from fairline.errors import InputError
from fairline.worker.runner import work
from tests.catalogue.test_verify import own_store  # noqa: F401
from tests.support.catalogue import DATASETS


@pytest.fixture
def folder(owner, tmp_path, settings):
    settings.ERASURE_LOG = tmp_path / "erasures.jsonl"
    owner.upload(owner.create("Notes"), b"First words.", "notes.txt")
    owner.upload("notes", b"Second words.", "notes.txt")
    return tmp_path / "backup"


def copies(folder):
    return sorted(path.read_bytes() for path in folder.glob("files/*/files/*"))


def erase_first(owner):
    assert owner.post(f"{DATASETS}notes/erasures/", version="1.0.0").status_code == 202
    work()


def lose_everything():
    call_command("flush", interactive=False)
    for key in list(keys.stored_keys()):
        default_storage.delete(key)


def test_a_second_backup_copies_what_is_new_and_drops_what_was_erased(owner, folder):
    assert back_up(folder)[1] == 2
    erase_first(owner)
    owner.upload("notes", b"Third words.", "notes.txt")
    assert back_up(folder)[1] == 1
    assert copies(folder) == [b"Second words.", b"Third words."]
    assert len(list(folder.glob("snapshot-*"))) == 1
    assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")])


def test_an_erasure_during_a_backup_leaves_it_consistent(owner, folder, monkeypatch):
    has = backup._Copier.has

    def after_an_erasure(copier, named):
        monkeypatch.undo()
        erase_first(owner)
        return has(copier, named)

    monkeypatch.setattr(backup._Copier, "has", after_an_erasure)
    assert back_up(folder)[0].lacking == []
    assert copies(folder) == [b"Second words."]


def test_damage_in_the_store_never_replaces_a_good_copy(folder, tmp_path):
    back_up(folder)
    default_storage.save(key := File.objects.earliest("pk").key, ContentFile(b"Noise"))
    assert back_up(folder)[0].lacking == []
    assert copies(folder) == [b"First words.", b"Second words."]
    assert back_up(tmp_path / "new")[0].lacking == [key]


def test_a_backup_takes_no_folder_that_holds_something_else(folder, tmp_path):
    with pytest.raises(InputError, match="neither empty nor a backup"):
        back_up(tmp_path)
    back_up(folder)
    Installation.objects.all().delete()
    with pytest.raises(InputError, match="another installation"):
        back_up(folder)


def test_a_catalogue_that_has_gone_back_does_not_replace_a_later_backup(owner, folder, tmp_path):
    back_up(older := tmp_path / "older")
    owner.upload("notes", b"Third words.", "notes.txt")
    back_up(folder)
    lose_everything()
    restore(older)
    owner.upload("notes", b"Other words.", "notes.txt")
    with pytest.raises(InputError, match="gone back"):
        back_up(folder)
    assert b"Third words." in copies(folder)
    assert back_up(older)[1] == 1


@pytest.mark.only_on("sqlite")  # PostgreSQL has no such check
def test_a_damaged_database_does_not_replace_a_good_backup(folder):
    back_up(folder)
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {File._meta.db_table}")
    with pytest.raises(InputError, match="database is damaged"):
        back_up(folder)
    assert len(copies(folder)) == 2


def test_a_restore_repeats_later_erasures_and_queues_running_jobs(owner, folder):
    owner.send("notes", b"Third words.", "notes.txt")
    Job.objects.filter(state="queued", kind="upload").update(state="running", worker="gone:1")
    back_up(folder)
    Job.objects.filter(state="running").update(state="queued")
    erase_first(owner)
    lose_everything()
    restore(folder)
    work()
    assert list(Version.objects.values_list("state", flat=True)) == ["released", "released", "erased"]
    report = verify()
    assert (report.clean, report.checked, report.unreferenced) == (True, 2, 0)


@pytest.mark.parametrize("held", [False, True])
def test_an_upload_stays_erased_though_the_backup_is_from_before_its_release(owner, folder, held):
    url = owner.send("notes", b"Write to ada@example.org." if held else b"Third words.", "notes.txt")
    if held:
        assert owner.outcome(url)["state"] == "held"
    back_up(folder)
    upload = owner.release({"url": url}, reason="She agreed.") if held else owner.outcome(url)
    assert owner.post(f"{DATASETS}notes/erasures/", version=upload["version"]).status_code == 202
    lose_everything()
    restore(folder)
    assert owner.outcome(url)["state"] == "discarded"
    assert (Version.objects.count(), len(list(keys.stored_keys()))) == (2, 2)


def test_an_erasure_spares_another_version_that_had_the_same_number(owner, folder, tmp_path):
    back_up(older := tmp_path / "older")
    number = owner.upload("notes", b"Third words.", "notes.txt")["version"]
    back_up(folder)
    lose_everything()
    restore(older)
    assert owner.upload("notes", b"Other words.", "notes.txt")["version"] == number
    assert owner.post(f"{DATASETS}notes/erasures/", version=number).status_code == 202
    lose_everything()
    restore(folder)
    work()
    assert list(Version.objects.values_list("state", flat=True)) == ["released"] * 3


def test_a_restore_refuses_before_it_changes_anything(folder, settings):
    def refused(words):
        with pytest.raises(InputError, match=words):
            restore(folder)

    back_up(folder)
    refused("installation is not empty")
    lose_everything()
    default_storage.save("other", ContentFile(b"x"))
    refused("store is not empty")
    default_storage.delete("other")
    settings.ERASURE_LOG.write_text('{"uuid": "cut sh\n')
    refused("erasure log has a damaged line")
    next(folder.glob("files/*/files/*")).write_bytes(b"Noise")
    refused("backup is damaged")
    manifest = json.loads((path := folder / "manifest.json").read_text())
    path.write_text(json.dumps(manifest | {"checksums": {"files/../../elsewhere": ""}}))
    refused("outside the backup")
    path.write_text(json.dumps(manifest | {"format": 99}))
    refused("stored format 99")
    path.unlink()
    refused("not a finished backup")
    assert not User.objects.exists()
    assert not list(keys.stored_keys())
