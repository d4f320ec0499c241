"""Small pieces of English that notes, findings and summaries share."""

from collections.abc import Iterable, Mapping


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 5) -> str:
    """'a, b and c', or 'a, b and 7 more' when there are over `most`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(text: object, longest: int = 60) -> str:
    line = " ".join(str(text).split())
    return f"“{line if len(line) <= longest else line[: longest - 1] + '…'}”"


def percent(share: float) -> str:
    """A share as a percentage that never rounds 'some' to 0% or 'most' to 100%."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def figure(value: object) -> str:
    """A value for a table of figures: numbers to five digits, and nothing for None."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}" if abs(value) >= 10_000 else str(value)
    return "" if value is None else str(value)


def moment(value: object) -> str:
    """A timestamp, or its ISO text, without the parts that are zero."""
    return str(value).replace("T", " ").removesuffix(" 00:00:00").removesuffix(":00" * (str(value).count(":") == 2))


def cost_in_words(cost: Mapping[str, float]) -> str:
    joules, milligrams = (figure(float(f"{value:.2g}")) for value in (cost["joules"], cost["grams_co2"] * 1000))
    return f"{cost['seconds']:.2f} s, {cost['cpu_seconds']:.2f} s of CPU, about {joules} J and {milligrams} mg of CO₂"
