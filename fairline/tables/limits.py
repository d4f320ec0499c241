"""What Fairline refuses to read. docs/limits.md lists the same figures."""

from fairline.errors import InputError

GIGABYTE = 10**9

MAX_FILE_BYTES = 20 * GIGABYTE
MAX_JSON_DOCUMENT_BYTES = 1 * GIGABYTE
MAX_WORKBOOK_BYTES = 2 * GIGABYTE
MAX_SHEET_CELLS = 100_000_000
MAX_CELLS_HELD = 50_000_000  # for work that a server starts by itself, and that needs a whole table in memory
MAX_COLUMNS = 20_000
MAX_ROW_CHARACTERS = 16_000_000
MAX_JSON_DEPTH = 64
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_MEMBERS = 20_000
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 200 * 10**6


class LimitError(InputError):
    def __init__(self, what: str, limit: int) -> None:
        super().__init__(f"The limit on {what} is {limit:,}, and this input is past it.")


def check_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise LimitError(what, limit)


def unpacking_allowance(packed_bytes: int) -> int:
    """How far an archive may swell: real tables pack about tenfold, decompression bombs a thousandfold."""
    return min(MAX_FILE_BYTES, max(ALWAYS_UNPACKED_BYTES, packed_bytes * MAX_PACKING_RATIO))
