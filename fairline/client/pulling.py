"""Fetching a version's files. A file takes its name only once its checksum is right."""

from pathlib import Path

from fairline.client.files import Progress, sha256_of
from fairline.client.server import RemoteDataset, Server
from fairline.errors import InputError
from fairline.plain import Json

_BLOCK = 1 << 20


def target_of(file: Json, folder: Path) -> Path:
    if (name := file["name"]) != Path(name).name or name == "..":
        raise InputError("The server gave a file name that leads out of the folder.")
    return folder / str(name)


def still_to_fetch(dataset: RemoteDataset, files: list[Json], folder: Path, *, force: bool) -> list[Json]:
    """A local file is replaced only if some version has its bytes, so that no work is lost."""
    local = {file["name"]: sha256_of(path) for file in files if (path := target_of(file, folder)).exists()}
    wanted = [file for file in files if local.get(file["name"]) != file["sha256"]]
    edited = [] if force else [file["name"] for file in wanted if file["name"] in local]
    for version in dataset.versions() if edited else ():
        known = {file.get("sha256") for file in dataset.with_files(version)["files"]}
        if not (edited := [name for name in edited if local[name] not in known]):
            break
    if edited:
        raise InputError(f"{folder / edited[0]} is in no version of the dataset. Move it away, or use --force.")
    return wanted


def fetch_file(server: Server, file: Json, folder: Path, progress: Progress) -> None:
    target = target_of(file, folder)
    draft = folder / f".fairline-{bytes.fromhex(file['sha256']).hex()}.part"
    draft.touch()
    while draft.stat().st_size < file["size"] and server.patiently(lambda: _append(server, file, draft, progress)):
        continue
    if sha256_of(draft) != file["sha256"]:
        draft.unlink()
        raise InputError(f"{file['name']} did not match its checksum, and was not kept. Try again.")
    draft.replace(target)


def _append(server: Server, file: Json, draft: Path, progress: Progress) -> bool:
    """Whether it got any further."""
    had = draft.stat().st_size
    headers = {"Range": f"bytes={had}-", "Accept-Encoding": "identity"}
    with (
        server.send("GET", file["download_url"], headers=headers, stream=True) as response,
        draft.open("ab" if response.status_code == 206 else "wb") as written,
    ):
        for block in response.iter_content(_BLOCK):
            written.write(block)
            progress(written.tell())
        return written.tell() > had
