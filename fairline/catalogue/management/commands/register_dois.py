from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from fairline.catalogue import dois
from fairline.catalogue.models import Dataset


class Command(BaseCommand):
    help = "Bring every dataset's DOIs up to date, as after DataCite has first been configured."

    def handle(self, *_: Any, **__: Any) -> None:
        if not settings.DATACITE:
            raise CommandError("Set FAIRLINE_DATACITE_PREFIX, _USER and _PASSWORD first.")
        with transaction.atomic():
            for key in (keys := list(Dataset.objects.filter(remote={}).values_list("pk", flat=True))):
                dois.request_update(key)
        self.stdout.write(f"Datasets queued: {len(keys)}")
