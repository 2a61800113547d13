"""Between the models' spreads and the series' own units."""

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.errors import Refused
from lagsift.series.scale import Scale
from lagsift.series.transform import Transform, takes_difference, takes_logarithm

_LARGEST_LOGARITHM = np.log(1e150)


class Units:
    """Errors are measured midway, as sums: differences are added up, but logarithms stay.

    Arrays have origins first and steps last.
    """

    def __init__(self, column: Floats, scale: Scale, transform: Transform | None) -> None:
        self._logarithm, self._difference = takes_logarithm(transform), takes_difference(transform)
        self._levels, self._scale = np.log(column) if self._logarithm else column, scale

    def sums(self, values: Floats) -> Floats:
        return values.cumsum(axis=-1) if self._difference else values

    def actual_sums(self, origins: Ints, ahead: Ints) -> Floats:
        zeros = self._zeros(origins, ahead.shape[1])
        sums: Floats = (self._levels[ahead] - zeros) / self._scale.spread
        return sums

    def restored(self, sums: Floats, origins: Ints) -> Floats:
        zeros = np.expand_dims(self._zeros(origins, sums.shape[-1]), [*range(1, sums.ndim - 1)])
        levels: Floats = zeros + sums * self._scale.spread
        if self._logarithm and levels.max(initial=0) > _LARGEST_LOGARITHM:
            raise Refused(
                "forecast_overflows",
                "The forecast or its interval grows past 1e150. Lower `horizon`, or forecast the "
                "logarithms themselves.",
            )
        return np.exp(levels) if self._logarithm else levels

    def _zeros(self, origins: Ints, steps: int) -> Floats:
        """The levels at which the sums are 0."""
        centres = self.sums(np.full((1, steps), self._scale.centre))
        return centres + self._levels[origins, None] if self._difference else centres
