"""Talking to one catalogue."""

import os
import re
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests

from fairline.errors import InputError
from fairline.plain import Json

Result = TypeVar("Result")

_PAUSES = (0.2, 0.5, 1, 2, 4, 8)
_SECONDS = (10, 300)
_DATASET = re.compile(
    r"(?:(?P<base>https?://.+?)(?:/api/v1)?/datasets/)?(?P<slug>[\w-]+)(?:/versions/(?P<number>[\d.]+|latest))?/?"
)


class RefusalError(InputError):
    def __init__(self, response: requests.Response) -> None:
        is_problem = "problem+json" in response.headers.get("Content-Type", "")
        detail = response.json()["detail"] if is_problem else f"The server answered with status {response.status_code}."
        super().__init__(detail + " Set FAIRLINE_TOKEN to a token that allows it." * (response.status_code == 401))
        self.status = response.status_code


class Server:
    def __init__(self, base: str | None = None, token: str | None = None) -> None:
        usual = os.environ.get("FAIRLINE_URL", "")
        self.base = (base or usual).rstrip("/")
        if not self.base.startswith(("http://", "https://")):
            raise InputError("Give the catalogue's whole address, or set FAIRLINE_URL to it.")
        self.session = requests.Session()
        # The usual catalogue's token is not for any other.
        if not token and urlsplit(usual or self.base)[:2] == urlsplit(self.base)[:2]:
            token = os.environ.get("FAIRLINE_TOKEN")
        if token:
            self.session.headers["Authorization"] = f"Bearer {token.strip()}"
            self.session.auth = lambda request: request  # or an entry in .netrc would replace the token

    def send(self, method: str, path: str, **details: Any) -> requests.Response:
        """`path` is under the API, or one of its links. Only the link's path is used, so no token goes elsewhere."""
        url = f"{self.base}/api/v1/{path.partition('/api/v1/')[2] or path}"
        response = self.session.request(method, url, timeout=_SECONDS, allow_redirects=False, **details)
        if response.status_code in (429, 502, 503, 504):
            time.sleep(min(60, int(wait)) if (wait := response.headers.get("Retry-After", "")).isdecimal() else 0)
            raise requests.ConnectionError(f"status {response.status_code}")
        if response.status_code >= 300:
            raise RefusalError(response)
        return response

    def patiently(self, attempt: Callable[[], Result]) -> Result:
        """The attempt must be safe to repeat."""
        for pause in (*_PAUSES, None):
            try:
                return attempt()
            except (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError):
                if pause:
                    time.sleep(pause)
            except requests.RequestException as error:
                raise InputError(f"{self.base} did not answer as a Fairline catalogue.") from error
        raise InputError(f"Cannot reach {self.base}. Run the same command again to go on from where it stopped.")

    def get(self, path: str, **parameters: Any) -> Json:
        return dict(self.patiently(lambda: self.send("GET", path, params=parameters).json()))

    def content(self, path: str, **parameters: Any) -> bytes:
        def attempt() -> bytes:
            with self.send("GET", path, params=parameters, stream=True) as response:
                # In one piece: `response.content` reads 10 kB at a time and then joins them, at a third of the speed.
                return b"".join(response.iter_content(None))

        return self.patiently(attempt)

    def each(self, path: str, **parameters: Any) -> Iterator[Json]:
        """The results of every page."""
        page = self.get(path, **parameters)
        yield from page["results"]
        while page["next"]:
            page = self.get(page["next"])
            yield from page["results"]


class RemoteDataset:
    def __init__(self, address: str, token: str | None = None) -> None:
        """`address` is that of the dataset or of a version, or only a slug if FAIRLINE_URL is set."""
        if not (found := _DATASET.fullmatch(address)):
            raise InputError("Give a dataset's address, such as https://data.example.org/datasets/river-levels.")
        self.server, self.path, self.number = (
            Server(found["base"], token),
            f"datasets/{found['slug']}/",
            found["number"] or "latest",
        )

    def versions(self) -> Iterator[Json]:
        return self.server.each(f"{self.path}versions/")

    def with_files(self, listed: Json) -> Json:
        """The list of versions leaves out the files of one that has many."""
        return self.version(listed["number"]) if listed["files"] is None else listed

    def version_path(self, wanted: str | None = None) -> str | None:
        """None for a pattern, which only the list of versions can settle."""
        wanted = wanted or self.number
        return f"{self.path}versions/{wanted}/" if re.fullmatch(r"latest|\d+\.\d+\.\d+", wanted) else None

    def version(self, wanted: str | None = None) -> Json:
        """The newest released one that fits, as in 1.x, 1.2.x or 1.2.3."""
        wanted = wanted or self.number
        if path := self.version_path(wanted):
            return self.server.get(path)
        if not (fixed := re.fullmatch(r"(\d+(?:\.\d+)?)(?:\.[x*]){0,2}", wanted.lower())):
            raise InputError("A version is latest, a number such as 1.2.3, or a pattern such as 1.x.")
        for version in self.versions():
            if version["state"] == "released" and version["number"].startswith(f"{fixed[1]}."):
                return self.with_files(version)
        raise InputError(f"No released version fits {wanted}.")


def readable_files(version: Json) -> list[Json]:
    if not all("download_url" in file for file in version["files"]):
        raise InputError("The data is restricted. Set FAIRLINE_TOKEN to the token of a user who may read it.")
    return list(version["files"])
