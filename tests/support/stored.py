"""What is in the store, be that a folder or a bucket."""

from contextlib import suppress

from django.core.files.storage import default_storage


def stored_under(folder):
    """Each key's bytes."""
    found, folders, names = {}, [], []
    with suppress(FileNotFoundError):
        folders, names = default_storage.listdir(str(folder))
    for name in names:
        with default_storage.open(key := f"{folder}/{name}") as file:
            found[key] = file.read()
    for name in folders:
        found |= stored_under(f"{folder}/{name}")
    return found
