"""What a result says of the confounders that were taken out."""

from pydantic import Field

from lagsift.base.schema import Note, Response
from lagsift.base.text import joined
from lagsift.series.time_words import TimeWords


class Confounders(Response):
    """What was found in the columns, and taken out of them before links were tested."""

    baselines: bool = False
    """The groups differ in level or in spread."""
    seasons: list[float] = Field(default_factory=list)
    """Periods, in steps."""
    trend: bool = False

    def in_words(self, words: TimeWords) -> str:
        found = {
            "each group's baseline": self.baselines,
            words.seasons(self.seasons): bool(self.seasons),
            "a slow trend": self.trend,
        }
        return joined([what for what, present in found.items() if present])

    def still_apt(self, notes: list[Note]) -> list[Note]:
        """A trend that was taken out needs no warning."""
        return [note for note in notes if not (self.trend and note.code == "trend")]
