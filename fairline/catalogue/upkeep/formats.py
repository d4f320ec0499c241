"""The version of the stored format. Raise it with any change that an earlier release would misread."""

from django.db import connection

from fairline.catalogue.models import Installation
from fairline.errors import InputError

FORMAT = 1


def refuse_newer(found: int, what: str) -> None:
    if found > FORMAT:
        raise InputError(
            f"{what} has stored format {found}, and this release of Fairline reads formats up to {FORMAT}. "
            "Upgrade Fairline. Nothing was changed."
        )


def check_format() -> None:
    """Call it before migrating."""
    if Installation._meta.db_table in connection.introspection.table_names():
        refuse_newer(Installation.objects.values_list("format", flat=True).first() or 0, "The catalogue")


def mark_format() -> Installation:
    """Call it after migrating."""
    installation, _ = Installation.objects.get_or_create(pk=1, defaults={"format": FORMAT})
    if installation.format < FORMAT:
        installation.format = FORMAT
        installation.save(update_fields=["format"])
    return installation
