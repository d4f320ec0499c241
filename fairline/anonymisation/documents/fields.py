"""One thing that a file carries unseen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Matched whole, so that "Jane Doe (Microsoft Excel)" still counts as somebody.
_NOBODY = re.compile(
    r"(openpyxl|xlsxwriter|pandas|polars|fairline|python-docx|odfpy|apache poi|npoi|epplus|closedxml|sheetjs|exceljs"
    r"|excelize|axlsx|openxlsx|writexl|php(excel|spreadsheet|word)|docx4j|pandoc|matplotlib|reportlab|pypdf|latex"
    r"|(libre|open)office|(microsoft )?(office|excel|word)|sas|stata|matlab)([ /]v?[\d.]+)?"
    r"|(microsoft office |windows )?user|admin(istrator)?|(unknown )?(author|creator)|unknown|anonymous|none"
    r"|tc=\{[\da-f-]+\}",  # Excel's stand-in for the author of a threaded comment
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Unseen:
    where: str
    text: str
    personal: bool
    """The field names a person by its nature. If not, only its text can tell."""


def names_somebody(author: str) -> bool:
    return bool(author.strip()) and not _NOBODY.fullmatch(author.strip())


def filled(where: str, text: str, *, personal: bool = False) -> Iterator[Unseen]:
    """The field, unless it is blank or has a program or a placeholder where a person would be."""
    if names_somebody(text) if personal else text.strip():
        yield Unseen(where, text.strip(), personal)
