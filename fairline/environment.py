"""Reading the FAIRLINE_* variables in which a slip would otherwise go unnoticed, or end in a traceback."""

import json
import math
import os
import re
from typing import Any

import dj_email_url

from fairline.errors import InputError

_NEEDED = {"issuer", "client_id", "secret"}
_KINDS = dict.fromkeys([*_NEEDED, "name", "scope", "audience"], str) | {"sign_up": bool}


def one_of(name: str, default: str, *others: str) -> str:
    if (value := os.environ.get(name) or default) not in (default, *others):
        raise InputError(f"{name} must be {' or '.join([default, *others])}.")
    return value


def amount(name: str, default: int) -> float:
    try:
        if 0 <= (value := float(os.environ.get(name) or default)) < math.inf:
            return value
    except ValueError:
        pass
    raise InputError(f"{name} must be a number, 0 or more.")


def openid_providers() -> dict[str, dict[str, Any]]:
    try:
        providers = json.loads(os.environ.get("FAIRLINE_OPENID") or "{}")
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
    return given.keys() >= _NEEDED and all(type(value) is _KINDS.get(key) for key, value in given.items())


def mail_server() -> dict[str, Any]:
    """Django's EMAIL_* settings, or none."""
    if not (url := os.environ.get("FAIRLINE_EMAIL_URL")):
        return {}
    try:
        if "EMAIL_BACKEND" in (found := dict(dj_email_url.parse(url))):
            return found
    except ValueError:
        pass
    raise InputError("FAIRLINE_EMAIL_URL must look like submission://user:password@host:587 or smtp://host:25.")


def datacite_account() -> dict[str, str]:
    """Empty if DOIs are not to be registered."""
    found = {name: os.environ.get(f"FAIRLINE_DATACITE_{name.upper()}", "") for name in ("prefix", "user", "password")}
    if not any(found.values()):
        return {}
    if not (all(found.values()) and re.fullmatch(r"10\.\d{4,9}", found["prefix"])):
        raise InputError("DataCite needs FAIRLINE_DATACITE_USER, _PASSWORD and a _PREFIX such as 10.1234.")
    return found | {"url": (os.environ.get("FAIRLINE_DATACITE_URL") or "https://api.datacite.org").rstrip("/")}
