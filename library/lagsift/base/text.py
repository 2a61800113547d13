"""Users' text, made safe to show."""


def printable(text: str) -> str:
    """A column's name must not be able to steer a terminal, or to break a drawing."""
    return "".join(character if character.isprintable() else " " for character in text)
