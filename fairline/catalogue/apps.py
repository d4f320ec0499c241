from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_save


def _give_own_organisation(instance: Any, raw: bool, **_: Any) -> None:
    """Here, so that it holds however the user was made. A dump that is being loaded (`raw`) brings its own."""
    if not raw and not hasattr(instance, "own_organisation"):
        from fairline.catalogue.services.organisations import add_organisation

        add_organisation(instance, instance.username, personal=True)


class CatalogueConfig(AppConfig):
    name = "fairline.catalogue"

    def ready(self) -> None:
        import_module("fairline.catalogue.listing")  # it listens for datasets that leave the lists
        import_module("fairline.catalogue.outlooks")  # for its signal receivers
        post_save.connect(_give_own_organisation, settings.AUTH_USER_MODEL)
