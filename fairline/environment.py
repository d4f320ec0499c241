"""Reading the FAIRLINE_* variables in which a slip would otherwise go unnoticed, or end in a traceback."""

import json
import math
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dj_database_url
import dj_email_url

from fairline.errors import InputError
from fairline.variables import value

_NEEDED = {"issuer", "client_id", "secret"}
_KINDS = dict.fromkeys([*_NEEDED, "name", "scope", "audience"], str) | {"sign_up": bool}


def one_of(name: str, *choices: str) -> str:
    if value(name) not in choices:
        raise InputError(f"{name} must be {' or '.join(choices)}.")
    return value(name)


def amount(name: str) -> float:
    try:
        if 0 <= (number := float(value(name))) < math.inf:
            return number
    except ValueError:
        pass
    raise InputError(f"{name} must be a number, 0 or more.")


def _need_production(name: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f"{name} needs more libraries. Install them with: pip install 'fairline[production]'")


def database() -> dict[str, Any]:
    """Empty for the embedded one."""
    if not (url := value("FAIRLINE_DATABASE_URL")):
        return {}
    try:
        found: dict[str, Any] = dict(dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True))
    except ValueError:
        raise InputError("FAIRLINE_DATABASE_URL must look like postgres://user:password@host/name.") from None
    if found["ENGINE"] == "django.db.backends.postgresql":
        _need_production("FAIRLINE_DATABASE_URL", "psycopg")
        found["OPTIONS"] = {"connect_timeout": 5, **found.get("OPTIONS", {})}
    return found


def broker_url() -> str:
    if (url := value("FAIRLINE_BROKER_URL")).startswith("redis"):
        _need_production("FAIRLINE_BROKER_URL", "redis")
    return url


def store(home: Path) -> dict[str, Any]:
    """An entry of Django's STORAGES."""
    url = value("FAIRLINE_STORAGE_URL").removeprefix("file://")
    if not re.match(r"\w+:/", url):
        return {"BACKEND": "fairline.catalogue.storage.FolderStorage", "OPTIONS": {"location": url or home / "files"}}
    if not (found := re.fullmatch(r"s3://([a-z0-9][a-z0-9.-]{2,62})((?:/[\w-][\w.-]*)*)/?", url)):
        raise InputError("FAIRLINE_STORAGE_URL must be a folder, or look like s3://bucket/prefix.")
    _need_production("FAIRLINE_STORAGE_URL", "storages", "boto3")
    if not value("FAIRLINE_SECRET_KEY"):
        raise InputError(
            "With a bucket, set FAIRLINE_SECRET_KEY to one long random text on every host. "
            "An installation that moves keeps the one in its home folder's secret-key."
        )
    options = {"bucket_name": found[1], "location": found[2].lstrip("/")}
    return {"BACKEND": "fairline.catalogue.bucket.BucketStorage", "OPTIONS": options}


def openid_providers() -> dict[str, dict[str, Any]]:
    try:
        providers = json.loads(value("FAIRLINE_OPENID") or "{}")
    except ValueError as error:
        raise InputError(f"FAIRLINE_OPENID is not JSON: {error}.") from None
    if not isinstance(providers, dict) or not all(_is_provider(*pair) for pair in providers.items()):
        raise InputError(
            "FAIRLINE_OPENID must map short names to objects with the texts issuer, client_id and secret. "
            "Optional are the texts name, scope and audience, and sign_up (true or false)."
        )
    return providers


def _is_provider(name: str, given: Any) -> bool:
    if not re.fullmatch(r"[\w-]+", name) or not isinstance(given, dict):
        return False
    return given.keys() >= _NEEDED and all(type(entry) is _KINDS.get(key) for key, entry in given.items())


def mail_server() -> dict[str, Any]:
    """Django's EMAIL_* settings, or none."""
    if not (url := value("FAIRLINE_EMAIL_URL")):
        return {}
    try:
        if "EMAIL_BACKEND" in (found := dict(dj_email_url.parse(url))):
            return found
    except ValueError:
        pass
    raise InputError("FAIRLINE_EMAIL_URL must look like submission://user:password@host:587 or smtp://host:25.")


def datacite_account() -> dict[str, str]:
    """Empty if DOIs are not to be registered."""
    found = {name: value(f"FAIRLINE_DATACITE_{name.upper()}") for name in ("prefix", "user", "password")}
    if not any(found.values()):
        return {}
    if not (all(found.values()) and re.fullmatch(r"10\.\d{4,9}", found["prefix"])):
        raise InputError("DataCite needs FAIRLINE_DATACITE_USER, _PASSWORD and a _PREFIX such as 10.1234.")
    return found | {"url": value("FAIRLINE_DATACITE_URL").rstrip("/")}
