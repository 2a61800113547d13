"""Which exponential smoothers are fitted: one for each form of the decomposition and each drift."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from lagsift.analyses.forecast.combining.validation import Member, Validation, best_of
from lagsift.analyses.forecast.components.decomposition import Decomposition, Form
from lagsift.analyses.forecast.models.smoothing import Drift, fit_smoothing

# A smoother's prior weight is its drift's times its form's. Chosen on M3.
_DRIFTS: dict[Drift, float] = {"none": 0.17, "half": 0.38, "full": 0.45}
_FORMS: dict[Form, float] = {"additive": 0.3, "multiplicative": 0.6, "log": 0.1}
_DECISIVE = 8.0  # The log likelihood ratio that halves a form's prior. Chosen on M3.
_FEWEST_FOR_A_DRIFT = 5


class Smoothers:
    def __init__(self, validation: Validation, period: int) -> None:
        """Changes to the season of this `period` are followed."""
        self._validation, self._period = validation, period
        self.alpha = 1.0
        """The simple smoother's, which tells how errors grow with the step."""

    def fit(self, decompositions: Mapping[Form, Decomposition]) -> Self:
        priors = {form: _FORMS[form] for form in decompositions}
        if not any(own.effects.seasons for own in decompositions.values()):
            priors["additive"] += priors.pop("multiplicative", 0)
        by_form = {form: self._of_each_drift(decompositions[form], form) for form in priors}
        if "multiplicative" in by_form:
            adding, multiplying = self._odds([by_form["additive"], by_form["multiplicative"]])
            priors = {
                f: p * (adding if f == "additive" else multiplying) for f, p in priors.items()
            }
        self.members = [
            member._replace(prior=member.prior * priors[form] / sum(priors.values()))
            for form, members in by_form.items()
            for member in members
        ]
        plausible = (m for m in self.members if priors[m.view.form] > 0.05 * max(priors.values()))
        self.best = best_of(plausible).view
        return self

    def _of_each_drift(self, decomposition: Decomposition, form: Form) -> list[Member]:
        validation, view = self._validation, decomposition.adjusted(form)
        drifts = [*_DRIFTS][: 1 if validation.known_values.size < _FEWEST_FOR_A_DRIFT else None]
        # In logarithms, a local trend would compound a few good years.
        models = fit_smoothing(view.table, drifts, self._period, trend=form != "log")
        if form == "additive":
            self.alpha = models[0].alpha
        return [
            validation.member(
                "theta" if drift == "half" else "smoothing", model, view, _DRIFTS[drift]
            )
            for drift, model in zip(drifts, models, strict=True)
        ]

    def _odds(self, forms: list[list[Member]]) -> list[float]:
        """By the likelihood of the first step's errors, which a few steps after a shift decide."""
        validation = self._validation
        step = validation.measured[0]
        errors = (
            np.array([[m.validated[:, step] for m in own] for own in forms])
            - validation.actual[:, step]
        )
        sizes = np.hypot.reduce(np.nan_to_num(errors), axis=2, initial=1e-300).min(axis=1)
        ratios = min(validation.counts[step], 1000) * np.log(sizes / sizes.min())
        return list(1 / (1 + (ratios / _DECISIVE) ** 3))
