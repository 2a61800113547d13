"""How much further off a forecast may be because values before it were missing."""

from collections.abc import Callable

import numpy as np

from lagsift.analyses.forecast.gaps import Gaps, preferring
from lagsift.analyses.forecast.past import Past
from lagsift.analyses.forecast.plan import DRAWS, SHORT_HISTORY
from lagsift.analyses.forecast.recipe import Recipe
from lagsift.base.arrays import Floats


class Losses:
    """Forecasts are made again, since chaos magnifies an error far more than a line would.

    Of two measures the larger counts. Giving the gaps other likely values shows what this origin
    is sensitive to, but trusts the autoregression. Blanking the same steps elsewhere does not.
    """

    def __init__(self, gaps: Gaps, recipe: Recipe, trial: Past) -> None:
        self._gaps, selected = gaps, recipe.selected
        self._terms = [t for t in recipe.long if t in selected or t.offset > -SHORT_HISTORY]
        self._others = trial[preferring(gaps.whole(trial, selected))].thinned(DRAWS)

    def at(self, past: Past, forecasts: Floats, forecast: Callable[[Past], Floats]) -> Floats:
        """Origins by steps: the RMS change that the gaps may have made to `forecasts`."""
        gaps, steps, losses = self._gaps, forecasts.shape[1], np.zeros_like(forecasts)
        felt = gaps.felt(past, self._terms, steps)[:, -1]
        if past := past[felt]:
            drawn = forecast(gaps.drawn(past)).reshape(len(past), -1, steps)
            blanked = forecast(gaps.blanked(self._others, past)).reshape(-1, len(past), steps)
            here = np.mean((drawn - forecasts[felt, None]) ** 2, axis=1)
            elsewhere = np.mean((blanked - forecast(self._others)[:, None]) ** 2, axis=0)
            losses[felt] = np.sqrt(np.maximum(here, elsewhere))
        return losses
