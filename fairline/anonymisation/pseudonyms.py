"""Stand-ins that depend only on a value and a secret key, so they need no stored table and are the same next time."""

from hashlib import blake2b

KINDS = ("name", "email", "address", "phone", "iban", "card")  # one for each form of pseudonym

# 128 syllables, so ten of them carry 70 bits. Lists of real names are too short to keep a million people apart.
_SYLLABLES = [a + b for a in "bdfghjklmnprstvz" for b in ("a", "e", "i", "o", "u", "ia", "ei", "au")]


def keyed(value: str, secret: bytes) -> int:
    return int.from_bytes(blake2b(value.encode(), key=secret, digest_size=16).digest())


def pseudonym(value: str, kind: str, secret: bytes) -> str:
    """Each looks like its kind, but lies outside what can be dialled, charged or written to."""
    number = keyed(value, secret)
    if kind in ("phone", "card", "iban", "national_id", "ip_address"):
        digits = f"{number % 10**20:020}"
        prefix = {"phone": "+0 ", "iban": "XX"}.get(kind, "0")
        return prefix + "-".join(digits[start : start + 5] for start in range(0, 20, 5))
    syllables = [_SYLLABLES[number >> 7 * place & 127] for place in range(10)]
    first, last = "".join(syllables[:4]), "".join(syllables[4:])
    if kind == "email":
        return f"{first}.{last}@mail.example"
    words = f"{first.title()} {last.title()}"
    return f"{(number >> 70) % 199 + 1} {words} Road" if kind == "address" else words
