"""What the terminal shows of each analysis: a heading, then tables, by field and heading."""

_ENTROPY = {"epsilon": "ε", "conditional_entropy": "entropy", "standard_error": "±"}

VIEWS: dict[str, tuple[str, dict[str, dict[str, str]]]] = {
    "lag_selection": (
        "{summary}",
        {
            "evidence": {
                "column": "column",
                "offset": "offset",
                "information": "nats lost without it",
                "standard_error": "±",
                "p_value": "p",
                "changes": "changes the",
            }
        },
    ),
    "optimal_embedding": (
        "J*(ε): the past values that best predict {target} at each resolution ε. Offset 0 is the "
        "latest value, and the target lies {lead} after it. Entropies are in nats.",
        {"rows": _ENTROPY | {"redundancy": "redundancy", "pairs": "pairs", "embedding": "J*"}},
    ),
    "forecast": (
        "{summary}",
        {
            "forecast": {
                "step": "step",
                "time": "time",
                "value": "forecast",
                "intervals": "{level} interval",
            },
            "backtest": {
                "step": "step",
                "rmse": "backtest RMSE",
                "linear_rmse": "linear",
                "persistence_rmse": "persistence",
                "coverage": "in {level}",
            },
        },
    ),
    "prediction_error": (
        "The RMS error in predicting {target} from its analogues within ε, with J*(ε) and with the "
        "best standard embedding. Coverage is the share of rows that have an analogue.",
        {
            "rows": {
                "epsilon": "ε",
                "rmse": "error",
                "coverage": "coverage",
                "rank": "rank",
                "embedding": "J*",
                "standard_rmse": "error",
                "standard_embedding": "best standard",
            }
        },
    ),
    "markov_order": (
        "How many consecutive past values of {target} are worth keeping at each resolution ε. "
        "Entropies are in nats.",
        {
            "rows": {
                "epsilon": "ε",
                "order": "order",
                "conditional_entropy": "entropy",
                "pairs": "pairs",
            }
        },
    ),
    "entropy": (
        "The entropy of {of} given {given} at each resolution ε, in nats.",
        {"rows": _ENTROPY | {"joint_entropy": "joint entropy", "pairs": "pairs"}},
    ),
    "delay_selection": (
        "The delay whose vector says the most about {target}, for each dimension, beside the "
        "classical answers.",
        {
            "best": {
                "dimension": "dimension",
                "delay": "delay",
                "first_minimum": "first minimum",
                "autocorrelation_zero": "autocorrelation zero",
                "verdict": "verdict",
                "within_error": "within error of the best",
            }
        },
    ),
}
