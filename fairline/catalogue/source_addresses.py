"""A source's address with its credentials. Any value in a query may be a key, so none is ever shown."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from urllib.parse import unquote, unquote_plus, urlsplit

from fairline.catalogue.sealing import seal, unseal
from fairline.errors import InputError

HIDDEN = "…"
CREDENTIALS = ("header_name", "header_value", "username", "password")

_PURPOSE = "source's address"
_PORTS = {"http": 80, "https": 443}
_KEY_NAME = re.compile("key|token|secret|sig|auth|pass|pwd|credential|app_?id|session", re.I)
_KEY_VALUE = re.compile(r"(?=.*\d)[\w%+=-]{20,}")
_OWN_HEADERS = re.compile("host|connection|range|accept-encoding|transfer-encoding|content-.*|if-.*", re.I)


@dataclass(frozen=True, repr=False)
class Address:
    url: str = ""
    header_name: str = ""
    header_value: str = ""
    username: str = ""
    password: str = ""

    @classmethod
    def unsealed(cls, sealed: str) -> "Address":
        return cls(**json.loads(unseal(sealed, _PURPOSE)))

    def sealed(self) -> str:
        return seal(json.dumps(asdict(self)), _PURPOSE)

    @property
    def shown(self) -> str:
        return _with_query(self.url, list(map(_hidden, _query(self.url))))

    @property
    def kinds(self) -> list[str]:
        stored = {"header": self.header_name, "basic": self.username or self.password, "query": _query(self.url)}
        return [kind for kind, value in stored.items() if value]

    @property
    def headers(self) -> dict[str, str]:
        basic = {"Authorization": f"Basic {self._basic}"} if self._basic else {}
        return basic | ({self.header_name: self.header_value} if self.header_name else {})

    @property
    def _basic(self) -> str:
        return b64encode(f"{self.username}:{self.password}".encode()).decode() if "basic" in self.kinds else ""

    @property
    def keys(self) -> list[str]:
        """The parts of the query that look like keys, as they are written there."""
        return [one for one in _query(self.url) if _KEY_NAME.search(_hidden(one)) or _KEY_VALUE.fullmatch(_value(one))]

    @property
    def named_keys(self) -> list[str]:
        """Without the long values that may as well say which file is wanted."""
        return [key for key in self.keys if _KEY_NAME.search(_hidden(key)) or _hidden(key) == HIDDEN]

    @property
    def secrets(self) -> list[str]:
        """What a server might echo, longest first."""
        return self._secrets_with(self.keys)

    @property
    def unmistakable_secrets(self) -> list[str]:
        """Those that are no word, number or identifier that data could hold by right."""
        named = self._secrets_with(self.named_keys)
        return [one for one in named if len(one) > 11 and re.search(r"\d", one) and re.search("[a-zA-Z]", one)]

    def _secrets_with(self, parameters: list[str]) -> list[str]:
        keys = list(map(_value, parameters))
        given = {self.header_value.rpartition(" ")[2], self.password or self.username, self._basic}
        return sorted((one for one in {*given, *keys, *map(unquote_plus, keys)} if len(one) > 3), key=len, reverse=True)

    def anonymous(self) -> "Address":
        return Address(_with_query(self.url, [part for part in _query(self.url) if part not in self.keys]))

    def moved_to(self, url: str) -> "Address":
        """Credentials stay only with their origin. There, a hidden value stands for the stored one."""
        origin, parts = _origin(url), urlsplit(url)
        kept = self if self.url and origin == _origin(self.url) else Address()
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
        moved = replace(kept, url=_with_query(bare, kept._filled_in(bare)))
        if parts.username or parts.password:
            return replace(moved, username=unquote(parts.username or ""), password=unquote(parts.password or ""))
        return moved

    def _filled_in(self, url: str) -> list[str]:
        stored, filled = _query(self.url), []
        for part in _query(url):
            earlier = next((one for one in stored if _hidden(one) == _hidden(part)), "")
            if earlier:
                stored.remove(earlier)
            if (hidden := HIDDEN in unquote(part)) and not earlier:
                raise InputError(f"Write out each value that the address shows as {HIDDEN}: none is stored for it.")
            filled.append(earlier if hidden else part)
        return filled

    def with_credentials(self, given: Mapping[str, str]) -> "Address":
        changed = replace(self, **given)
        if bool(changed.header_name) != bool(changed.header_value):
            raise InputError("Give both the header's name and its value.")
        if not re.fullmatch(r"[\w-]*", changed.header_name, re.A) or _OWN_HEADERS.fullmatch(changed.header_name):
            raise InputError("Give the name of a header that carries a key, such as Authorization or X-API-Key.")
        if not re.fullmatch("[ -~]*", changed.header_value):
            raise InputError("A header's value is one line of ASCII.")
        if ":" in changed.username:
            raise InputError("A user name cannot hold a colon.")
        if changed.header_name.lower() == "authorization" and changed._basic:
            raise InputError("Give either an Authorization header, or a user name and password.")
        return changed


def _origin(url: str) -> tuple[str, str, int]:
    """The error does not quote the address, which may hold a key."""
    try:
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname and not re.search(r"[\s\\]", url) and url.isprintable():
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    except ValueError:
        pass
    raise InputError("Give a web address that starts with http:// or https://, and has no spaces.")


def _query(url: str) -> list[str]:
    """As written, since a signed address breaks if it is spelt anew."""
    return list(filter(None, urlsplit(url).query.split("&")))


def _hidden(part: str) -> str:
    name, _, value = part.partition("=")
    return f"{name}={HIDDEN}" if value.strip("=") else HIDDEN


def _value(part: str) -> str:
    return part.partition("=")[2] if part.partition("=")[2].strip("=") else part


def _with_query(url: str, parts: list[str]) -> str:
    return urlsplit(url)._replace(query="&".join(parts)).geturl()
