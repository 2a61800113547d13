"""What a result says of the confounders that were taken out."""

from pydantic import Field

from lagsift.base.schema import Response
from lagsift.show.tables import rounded


class Confounders(Response):
    """What was found in the columns, and taken out of them before links were tested."""

    baselines: bool = False
    """The groups differ in level or in spread."""
    seasons: list[float] = Field(default_factory=list)
    """Periods, in steps."""
    trend: bool = False

    def in_words(self) -> str:
        periods = _listed([rounded(period, 4) for period in self.seasons])
        seasons = f"{'seasons' if self.seasons[1:] else 'a season'} of {periods} steps"
        found = {
            "each group's baseline": self.baselines,
            seasons: bool(self.seasons),
            "a slow trend": self.trend,
        }
        return _listed([words for words, present in found.items() if present])


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
