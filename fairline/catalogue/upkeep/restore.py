"""Restoring a backup into an empty installation. The rows come last, so an interrupted restore can be run again."""

import gzip
import json
import os
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.conf import settings
from django.core.files import File as DjangoFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection

from fairline.catalogue import keys
from fairline.catalogue.models import Job, User
from fairline.catalogue.services import erasure_log
from fairline.catalogue.storage import problem_with
from fairline.catalogue.upkeep import rows
from fairline.catalogue.upkeep.formats import check_format, mark_format
from fairline.catalogue.upkeep.manifest import (
    DATABASE,
    ERASURES,
    FILES,
    SECRET_KEY,
    Manifest,
    checksum_at,
    read_manifest,
)
from fairline.errors import InputError
from fairline.phrases import listed


def restore(folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    _refuse_unless_empty(manifest)
    if damaged := [path for path, sha256 in manifest.checksums.items() if checksum_at(folder / path) != sha256]:
        raise InputError(f"The backup is damaged, so nothing was restored. Missing or altered: {listed(damaged, 3)}.")
    snapshot = folder / manifest.snapshot
    erasures = _all_erasures(snapshot / ERASURES)
    _adopt_secret_key(snapshot / SECRET_KEY)
    models = rows.tables_as_of(manifest.migrations)
    _keep_erasures(erasures)
    for key, sha256 in manifest.keys.items():
        _put(key, sha256, folder / FILES / key)
    with gzip.open(snapshot / DATABASE, "rt", encoding="utf-8") as lines:
        rows.load(lines, models)
    call_command("migrate", verbosity=0, skip_checks=True)
    mark_format()
    Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.QUEUED, worker="", heartbeat=None)
    erasure_log.erase_again()
    return manifest


def _refuse_unless_empty(manifest: Manifest) -> None:
    check_format()
    advice = "Restore into a new FAIRLINE_HOME, database and store, before `fairline serve` first runs on them."
    # Everything else belongs to a user.
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise InputError(f"This installation is not empty. {advice}")
    expected = manifest.keys
    # Up to the first dot, as an interrupted restore may have left a draft.
    stems = {key.partition(".")[0] for key in expected}
    if stranger := next((key for key in keys.stored_keys() if key.partition(".")[0] not in stems), None):
        raise InputError(f"The store is not empty: it has {stranger}. {advice}")


def _adopt_secret_key(path: Path) -> None:
    secret = path.read_text()
    if os.environ.get("FAIRLINE_SECRET_KEY"):
        if secret != settings.SECRET_KEY:
            raise InputError(f"Set FAIRLINE_SECRET_KEY to the key in {path}. The stored credentials need it.")
        return
    with NamedTemporaryFile("w", dir=settings.HOME, delete=False) as draft:
        draft.write(secret)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(settings.HOME / SECRET_KEY)


def _all_erasures(path: Path) -> list[str]:
    """The installation's own log may be later than the backup's."""
    lines = list(dict.fromkeys([*path.read_text(encoding="utf-8").splitlines(), *erasure_log.lines()]))
    for line in lines:
        try:
            json.loads(line)["uuid"]
        except (ValueError, LookupError, TypeError):
            raise InputError(f"The erasure log has a damaged line, so nothing was restored: {line[:60]!r}") from None
    return lines


def _keep_erasures(lines: list[str]) -> None:
    """A bucket gets those of this host's file too, as no other host can read that."""
    known = set() if settings.IN_BUCKET else set(erasure_log.lines())
    erasure_log.add([line for line in lines if line not in known])


def _put(key: str, sha256: str, path: Path) -> None:
    if not problem_with(key, sha256):
        return
    with path.open("rb") as content:
        default_storage.save(key, DjangoFile(content))
    if problem := problem_with(key, sha256):
        raise InputError(f"The store did not keep {key}: it is {problem}.")
