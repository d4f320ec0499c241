"""Text that a spreadsheet would run. In CSV it is written behind an apostrophe, and read back without."""

import polars as pl

# A sign or @ followed by plain words or digits cannot call anything, and is common in real data.
_FORMULA = r"\s*(?:=|[-+@][^(|!]*[A-Za-z'\]] *[(|!]|[-+@]\()"


def escape_formulas(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(f"^'*{_FORMULA}")).then("'" + text).otherwise(text)


def is_escaped(text: pl.Expr) -> pl.Expr:
    return text.str.contains(f"^'+{_FORMULA}")


def unescape_formulas(text: pl.Expr) -> pl.Expr:
    return pl.when(is_escaped(text)).then(text.str.slice(1)).otherwise(text)
