"""What the terminal and the page show of each analysis, beside its summary and figures."""

from typing import NamedTuple


class View(NamedTuple):
    question: str
    tables: dict[str, tuple[str, dict[str, str]]]
    """For each table of the result that is shown: what it holds, and its headings by field."""


_ENTROPY = {"epsilon": "ε", "conditional_entropy": "entropy", "standard_error": "±"}

VIEWS = {
    "lag_selection": View(
        "Which past values matter?",
        {
            "evidence": (
                "The evidence for each term. Offset 0 is the latest value",
                {
                    "column": "column",
                    "offset": "offset",
                    "information": "nats lost without it",
                    "standard_error": "±",
                    "p_value": "p",
                    "changes": "changes the",
                },
            )
        },
    ),
    "optimal_embedding": View(
        "Which set of past values is best at each resolution?",
        {
            "rows": (
                "J*(ε), the best set at each resolution ε. Entropies are in nats",
                _ENTROPY | {"redundancy": "redundancy", "pairs": "pairs", "embedding": "J*"},
            )
        },
    ),
    "forecast": View(
        "What comes next?",
        {
            "forecast": (
                "The forecast",
                {
                    "step": "step",
                    "time": "time",
                    "value": "forecast",
                    "intervals": "{level} interval",
                },
            ),
            "backtest": (
                "The RMS errors on the held-out values, and how many fell in each interval",
                {
                    "step": "step",
                    "rmse": "backtest RMSE",
                    "linear_rmse": "linear",
                    "persistence_rmse": "persistence",
                    "coverage": "in {level}",
                },
            ),
        },
    ),
    "prediction_error": View(
        "How well do analogues predict?",
        {
            "rows": (
                "The RMS error at each ε. Coverage is the share of rows with an analogue",
                {
                    "epsilon": "ε",
                    "rmse": "error",
                    "coverage": "coverage",
                    "rank": "rank",
                    "embedding": "J*",
                    "standard_rmse": "error",
                    "standard_embedding": "best standard",
                },
            )
        },
    ),
    "markov_order": View(
        "How many consecutive past values are worth keeping?",
        {
            "rows": (
                "The best order at each resolution ε. Entropies are in nats",
                {
                    "epsilon": "ε",
                    "order": "order",
                    "conditional_entropy": "entropy",
                    "pairs": "pairs",
                },
            )
        },
    ),
    "entropy": View(
        "How uncertain are these values?",
        {
            "rows": (
                "The entropy at each resolution ε, in nats",
                _ENTROPY | {"joint_entropy": "joint entropy", "pairs": "pairs"},
            )
        },
    ),
    "delay_selection": View(
        "Which delay suits an evenly spaced embedding?",
        {
            "best": (
                "The best delay for each dimension, beside the classical answers",
                {
                    "dimension": "dimension",
                    "delay": "delay",
                    "first_minimum": "first minimum",
                    "autocorrelation_zero": "autocorrelation zero",
                    "verdict": "verdict",
                    "within_error": "within error of the best",
                },
            )
        },
    ),
}
