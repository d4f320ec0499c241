import re


def masked(value: str) -> str:
    """Enough for a maintainer to see what was found, too little to identify anyone."""
    return value[:1] + re.sub(r"\w", "•", value[1:40])
