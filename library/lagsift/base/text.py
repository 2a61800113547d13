"""Small pieces of wording, and users' text made safe to show."""

from collections.abc import Sequence

BEFORE_AN_OPTION = r"(?<=\b[Tt]he\soption\s)"
"""A note names a field after these words, so that each interface can show it in its own way."""


def printable(text: str) -> str:
    """A column's name must not be able to steer a terminal, or to break a drawing."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


def rounded(value: float, digits: int = 3) -> str:
    """To so many digits, but with 52,300 rather than 5.23e+04."""
    return f"{float(f'{value:.{digits}g}'):,.15g}"


def counted(amount: float, noun: str) -> str:
    number = rounded(amount, 9)
    return f"{number} {noun}{'s' * (number != '1')}"


def joined(items: Sequence[str], most: int = 20, last: str = " and ") -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return last.join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
