"""Review, retention and erasure. The canaries are values that appear nowhere else."""

import io
import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from xlsxwriter import Workbook

import fairline
from fairline.catalogue.models import Dataset, UploadFile
from fairline.catalogue.purging import drop_expired
from fairline.catalogue.services.erasure_log import erase_again
from fairline.worker import copies
from fairline.worker.runner import work
from tests.support.catalogue import DATASETS, body_of
from tests.support.needs import public_data
from tests.support.routes import address_of, named_routes
from tests.support.samples import readings
from tests.support.stored import stored_under

MAIL, PHONE = "zq.canary@example.org", "+44 20 7946 0958"


def orders(rows=40):
    mails = [MAIL if i % 20 == 3 else f"buyer{i}@example.org" for i in range(rows)]
    remarks = [f"Please call {PHONE} before noon" if i == 3 else "Leave it at the door" for i in range(rows)]
    return readings(100).head(rows).with_columns(mail=pl.Series(mails), remark=pl.Series(remarks))


def table_of(owner, slug, number="latest"):
    return pl.read_csv(io.BytesIO(body_of(owner.api.get(f"{DATASETS}{slug}/versions/{number}/files/data.csv"))))


def crawl(client, slug, upload):
    """Every route, also any that is added later, with every version in it."""
    addresses = {"/catalog.ttl", "/catalog.jsonld", "/?q=canary", "/api/v1/changes/?page_size=1000"}
    for number in ("1.0.0", "1.1.0"):
        values = {"slug": slug, "number": number, "uuid": upload["url"].split("/")[-2], "name": "data.csv"}
        addresses |= {address_of(route, values | {"organisation": "owner"}) for _, route, _ in named_routes()}
        addresses |= {f"/datasets/{slug}/versions/{number}?format=ttl"}
    seen = [client.get(address) for address in sorted(addresses)]
    assert all(response.status_code < 500 for response in seen)
    return b"".join(map(body_of, seen)).decode(errors="replace")


def everything_stored(slug):
    rows = str([list(model.objects.values()) for model in apps.get_models()])
    files = stored_under(Dataset.objects.get(slug=slug).uuid).items()
    return rows + "".join(pl.read_parquet(b).write_json() if k.endswith(".parquet") else b.decode() for k, b in files)


def erase(owner, slug, **target):
    assert owner.post(f"{DATASETS}{slug}/erasures/", **target).status_code == 202
    work()
    return owner.api.get(f"{DATASETS}{slug}/erasures/").json()["results"][0]


def test_no_canary_gets_out_while_held_once_released_or_in_the_next_diff(owner, outsider, caplog, receiver):
    for person in (owner, outsider):
        person.post("/api/v1/webhooks/", url=receiver.url)
    slug = owner.create()

    def leaked(upload):
        text = crawl(Client(), slug, upload) + crawl(outsider.browser, slug, upload) + caplog.text
        # These carry no content even to a maintainer.
        text += owner.api.get("/api/v1/changes/").text + "".join(one.body.decode() for one in receiver.requests)
        return [canary for canary in (MAIL, PHONE) if canary in text]

    held = owner.upload(slug, orders())
    assert (held["state"], leaked(held)) == ("held", [])
    assert MAIL in crawl(owner.browser, slug, held)  # so the crawl would notice
    assert (owner.release(held, anonymised=True)["version"], leaked(held)) == ("1.0.0", [])
    second = owner.upload(slug, orders(50))
    assert (second["version"], second["comparison"]["relation"], leaked(second)) == ("1.1.0", "revision", [])
    assert {"held", "released"} <= {json.loads(one.body)["type"] for one in receiver.requests}
    assert table_of(owner, slug).head(40).equals(table_of(owner, slug, "1.0.0"))
    assert table_of(owner, slug)[3, "remark"] == "Please call [PHONE] before noon"
    assert '"anonymise"' in Client().get(f"/datasets/{slug}/versions/1.1.0?format=ttl").text


def test_each_dataset_has_its_own_pseudonyms(owner):
    slugs = [owner.create(title) for title in ("One", "Other")]
    for slug in slugs:
        owner.release(owner.upload(slug, orders()), anonymised=True)
    one, other = (set(table_of(owner, slug)["mail"]) for slug in slugs)
    assert (len(one), one & other) == (orders()["mail"].n_unique(), set())


def test_treatments_can_be_changed_and_only_what_is_new_holds_again(owner):
    slug = owner.create()
    held = owner.upload(slug, orders())
    assert MAIL not in str(held["copies"]) + str(held["holds"])
    assert owner.post(held["url"] + "treatments/", treatments={"time": "remove"}).status_code == 400
    owner.post(held["url"] + "treatments/", treatments={"mail": "remove", "remark": "keep"})
    assert owner.outcome(held["url"])["state"] == "held"
    assert owner.release(held, anonymised=True)["state"] == "held"  # what is kept needs a reason
    assert owner.release(held, reason="It is the shop's own number.")["state"] == "ready"

    assert owner.upload(slug, orders(50))["state"] == "ready"
    assert ("mail" in table_of(owner, slug), PHONE in table_of(owner, slug)[3, "remark"]) == (False, True)
    later = owner.upload(slug, orders(50).with_columns(card=pl.lit("4111 1111 1111 1111")))
    assert (later["state"], later["holds"][-1]["column"]) == ("held", "card")


def test_another_kind_of_data_in_a_kept_column_holds_again(owner):
    slug, frame = owner.create(), orders().drop("mail")
    frame[4, "remark"] = "Or write to shop@example.org instead"
    owner.release(owner.upload(slug, frame), reason="They are the shop's own.")
    frame[5, "remark"] = "Refund to card 4111 1111 1111 1111 please"
    assert [hold["finding"] for hold in owner.upload(slug, frame)["holds"]] == ["card in column remark"]


@pytest.mark.parametrize("recipe", [{}, ["deduplicate"]])
def test_a_value_may_stay_and_any_other_still_holds(owner, recipe):
    slug = owner.create(contacts=[{"name": "Data desk", "email": "desk@example.org"}], standing_recipe=recipe)
    frame = readings(40).with_columns(mail=pl.Series(["desk@example.org", "shop@example.org"] * 20))
    held = owner.upload(slug, frame)
    assert [hold["finding"] for hold in held["holds"]] == ["email in column mail"]
    assert owner.post(held["url"] + "kept-values/", value="SHOP@example.org", reason="A shop.").status_code == 202
    assert owner.outcome(held["url"])["state"] == "ready"
    assert table_of(owner, slug)["mail"].equals(frame["mail"])
    frame[39, "mail"] = "workshop@example.org"
    assert owner.upload(slug, frame)["state"] == "held"


def test_the_raw_file_behind_a_standing_recipe_expires_too(owner):
    slug = owner.create(standing_recipe=["deduplicate"])
    owner.release(owner.upload(slug, orders()), anonymised=True)
    assert not UploadFile.objects.filter(anonymised=False, expires=None).exists()


def test_releasing_one_original_does_not_end_the_treatment_of_later_ones(owner):
    slug = owner.create()
    owner.release(owner.upload(slug, orders()), anonymised=True)
    with_card = orders().with_columns(card=pl.lit("4111 1111 1111 1111"))
    owner.release(owner.upload(slug, with_card), reason="These people agreed.")
    assert owner.upload(slug, with_card.head(39))["state"] == "ready"
    assert MAIL not in table_of(owner, slug)["mail"]


def test_the_copy_of_rows_that_single_people_out_is_k_anonymous(owner):
    slug = owner.create()
    held = owner.upload(slug, pl.read_csv(public_data("people/adult.csv"), n_rows=2000))
    grouped = [one["column"] for one in held["copies"][0]["preview"] if one["treatment"] == "k-anonymise"]
    assert owner.release(held, anonymised=True)["state"] == "ready"
    assert {"age", "sex"} <= set(grouped)
    assert table_of(owner, slug).group_by(grouped).len()["len"].min() >= 5


def test_a_text_file_is_redacted_and_its_creators_do_not_hold_it(owner):
    slug = owner.create(creators=[{"name": "Maria Schmidt"}])
    assert owner.upload(slug, b"Collected by Dr. Maria Schmidt.\n", "README.md")["state"] == "ready"
    held = owner.upload(slug, f"Complaints came from {MAIL}.\n".encode(), "notes.md")
    assert owner.release(held, anonymised=True)["state"] == "ready"
    assert (
        body_of(Client().get(f"{DATASETS}{slug}/versions/latest/files/notes.md")) == b"Complaints came from [EMAIL].\n"
    )


@pytest.mark.django_db(transaction=True)
def test_originals_are_deleted_when_their_time_is_up(owner):
    slug = owner.create()
    original = owner.release(owner.upload(slug, orders()), anonymised=True)["originals"][0]["download_url"]
    drop_expired()
    assert MAIL.encode() in body_of(owner.api.get(original))
    UploadFile.objects.exclude(expires=None).update(expires=timezone.now() - timedelta(seconds=1))
    drop_expired()
    assert (owner.api.get(original).status_code, MAIL in everything_stored(slug)) == (404, False)
    assert table_of(owner, slug).height == 40


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("decision", [{"anonymised": True}, {"reason": "They agreed."}])
def test_an_erased_person_is_nowhere_and_cannot_come_back(owner, decision):
    slug = owner.create()
    owner.release(owner.upload(slug, {"data.csv": orders(), "README.md": b"Orders.\n"}), **decision)
    last = owner.upload(slug, orders(50))
    waiting = owner.upload(slug, orders(50).with_columns(card=pl.lit("4111 1111 1111 1111")))
    alias = table_of(owner, slug)[3, "mail"]
    owner.post(f"{DATASETS}{slug}/versions/latest/runs/", recipe=["scale"], title="Derived")
    work()
    matches = owner.post(f"{DATASETS}{slug}/erasures/matches/", value=MAIL.upper()).json()["matches"]
    assert {(one["dataset"], one["version"], one["rows"]) for one in matches} == {
        (slug, "1.0.0", 2),
        (slug, "1.1.0", 3),
        ("derived", "1.0.0", 3),
    }
    assert MAIL in everything_stored(slug)

    assert erase(owner, slug, value=MAIL)["erased"] == ["1.1.0", "1.0.0"]
    left = everything_stored(slug) + everything_stored("derived") + crawl(owner.browser, slug, last)
    assert [value for value in (MAIL, PHONE, alias) if value in left] == []
    assert (table_of(owner, slug).height, table_of(owner, "derived").height) == (47, 47)
    assert sorted(owner.file_names(slug)) == ["README.md", "data.csv"]
    assert owner.outcome(waiting["url"])["state"] == "discarded"
    tombstone = Client().get(f"/datasets/{slug}/versions/1.1.0")
    assert (tombstone.status_code, f"/datasets/{slug}/versions/2.0.0" in tombstone.text) == (410, True)
    assert "someone who was erased, in 3 places" in str(owner.upload(slug, orders(50))["holds"])


@pytest.mark.django_db(transaction=True)
def test_erasing_a_file_or_a_version(owner):
    slug = owner.create()
    owner.upload(slug, {"data.csv": readings(40), "secret.md": b"filecanary\n"})
    assert erase(owner, slug, file="secret.md")["erased"] == ["1.0.0"]
    assert (owner.file_names(slug), "filecanary" in everything_stored(slug)) == (["data.csv"], False)

    number = owner.upload(slug, readings(40).with_columns(versioncanary=pl.col("sensor_0") * 2))["version"]
    assert erase(owner, slug, version=number)["erased"] == [number]
    assert "versioncanary" not in everything_stored(slug)
    assert owner.api.get(f"{DATASETS}{slug}/versions/{number}/").status_code == 410
    assert table_of(owner, slug).shape == readings(40).shape


@pytest.mark.django_db(transaction=True)
def test_grant_holders_are_told_and_a_restored_backup_is_erased_again(owner, outsider, tmp_path):
    slug = owner.create(visibility="restricted")
    owner.api.put(f"{DATASETS}{slug}/grants/outsider/")
    owner.release(owner.upload(slug, orders()), reason="They agreed.")
    call_command("dumpdata", "catalogue", output=tmp_path / "backup.json")
    files = stored_under(folder := Dataset.objects.get().uuid)
    erase(owner, slug, value=MAIL)
    notice = "Delete any copies"
    assert (notice in outsider.browser.get("/").text, notice in Client().get("/").text) == (True, False)

    call_command("flush", interactive=False)
    call_command("loaddata", tmp_path / "backup.json")
    for key in stored_under(folder):
        default_storage.delete(key)
    for key, content in files.items():
        default_storage.save(key, io.BytesIO(content))
    assert MAIL in everything_stored(slug)
    erase_again()
    work()
    assert (MAIL in everything_stored(slug), table_of(owner, slug).height) == (False, 38)


def test_a_table_too_large_to_copy_is_still_held(owner, monkeypatch):
    monkeypatch.setattr(copies, "MAX_CELLS_HELD", 100)
    held = owner.upload(owner.create(), orders())
    assert (held["state"], held["copies"]) == ("held", [])
    assert "has no anonymised copy. The limit on a copy's cells is 100" in held["holds"][-1]["message"]


def patients(first, count):
    rng = np.random.default_rng(0)
    columns = {
        "visit": range(1000, 1900),
        "age": rng.integers(18, 90, 900),
        "sex": rng.choice(["female", "male"], 900),
        "postcode": rng.integers(4000, 4020, 900),
        "diagnosis": rng.choice(["asthma", "diabetes", "flu"], 900),
        "pulse": rng.normal(70, 9, 900).round(2),
    }
    return pl.DataFrame(columns).slice(first, count)


def test_a_treated_column_is_treated_again_where_the_scan_alone_would_miss_it(owner):
    slug = owner.create()
    owner.release(owner.upload(slug, patients(0, 300)), anonymised=True)
    alike = patients(300, 10).with_columns(age=30 + pl.col("visit") % 2, sex=pl.lit("male"), postcode=4000)
    assert not fairline.scan(alike)["personal"]
    steps = owner.upload(slug, alike, confirm=True)["steps"]
    assert "k-anonymise" in [step.get("operation") for step in steps]


def test_another_table_with_a_treated_heading_is_left_as_it_is(owner):
    slug = owner.create()
    owner.release(owner.upload(slug, patients(0, 300)), anonymised=True)
    depots = pl.DataFrame({"depot": range(20), "postcode": range(4000, 4020), "vans": [3, 5] * 10})
    upload = owner.upload(slug, depots, "depots.csv", confirm=True)
    assert body_of(owner.api.get(upload["files"][0]["download_url"])) == depots.write_csv().encode()


def test_people_are_not_put_into_other_groups_without_a_review(owner):
    slug = owner.create()
    owner.release(owner.upload(slug, patients(0, 300)), anonymised=True)
    assert owner.upload(slug, patients(300, 300))["state"] == "ready"  # other people
    assert table_of(owner, slug).group_by("age", "sex", "postcode").len()["len"].min() >= 5
    assert table_of(owner, slug)["age"].str.contains(r"^\d+( to \d+)?$").all()
    held = owner.upload(slug, patients(300, 450))
    assert "into other groups" in held["holds"][0]["message"]
    assert owner.post(held["url"] + "release/").status_code == 400
    for version in owner.api.get(f"{DATASETS}{slug}/versions/").json()["results"]:
        owner.post(version["url"] + "withdrawal/", reason="Regrouped.")
    assert owner.upload(slug, patients(300, 450))["state"] == "ready"


def sheets(*names):
    content = io.BytesIO()
    with Workbook(content) as book:
        for place, name in enumerate(names):
            pl.DataFrame({"mail": [f"buyer{place}@example.org"], "n": [place]}).write_excel(book, name)
    return content.getvalue()


@pytest.mark.parametrize("recipe", [{}, ["deduplicate"]])
def test_tables_whose_copies_would_share_a_name_are_all_kept(owner, recipe):
    slug, rows = owner.create(standing_recipe=recipe), json.dumps([{"mail": MAIL, "n": 1}]).encode()
    held = owner.upload(slug, {"ages.xlsx": sheets("<18", ">18"), "data.json": rows, "data.csv": readings(20)})
    assert owner.release(held, anonymised=True)["state"] == "ready"
    assert sorted(owner.file_names(slug)) == ["ages-18-2.xlsx", "ages-18.xlsx", "data-2.csv", "data.csv"]
    assert table_of(owner, slug).height == 20


def test_an_erasure_keeps_tables_that_would_share_a_name(owner):
    slug = owner.create()
    owner.release(owner.upload(slug, sheets("<18", ">18", "18+"), "ages.xlsx"), reason="They agreed.")
    erase(owner, slug, value="buyer0@example.org")
    assert len(owner.file_names(slug)) == 3


def test_people_in_the_names_of_files_and_sheets(owner):
    slug = owner.create()
    assert owner.upload(slug, readings(20), "leave_Maria_Schmidt.csv")["state"] == "held"
    owner.release(owner.upload(slug, sheets("Maria Schmidt", "Totals"), "hours.xlsx"), anonymised=True)
    assert sorted(owner.file_names(slug)) == ["hours-totals.xlsx", "hours.xlsx"]
