"""Both error bars, over the spread of the conditional entropy between 200 realisations."""

import numpy as np

from benchmarks.harness import print_row, stack
from lagsift.systems import autoregressive, generalized_henon, henon

SPREADS = [0.03, 0.1, 0.3, 1, 2]
SYSTEMS = {
    "AR": (lambda seed: autoregressive(5000, {0: 0.4, -2: 0.4}, seed), [-2, 0]),
    "Henon": (lambda seed: henon(5000, seed), [-1, 0]),
    "Generalized Henon": (lambda seed: generalized_henon(5000, seed=seed), [-3, -2]),
}


def main() -> None:
    print_row(["N = 5,000", "error", *(f"ε = {spread} sd" for spread in SPREADS)], header=True)
    with stack() as client:
        for name, (system, given) in SYSTEMS.items():
            spec = {"of": {"x": [1]}, "given": {"x": given}}
            epsilons = system(0).std() * np.array(SPREADS)
            runs = [client.entropy(system(s), epsilons=epsilons, **spec) for s in range(1000, 1200)]
            entropies = [[row.conditional_entropy for row in run.rows] for run in runs]
            for field in "standard_error", "entropy_error":
                claimed = np.mean(
                    [[getattr(row, field) for row in run.rows] for run in runs], axis=0
                )
                ratios = claimed / np.std(entropies, axis=0, ddof=1)
                print_row([name, f"`{field}`", *(f"{ratio:.2f}" for ratio in ratios)])


if __name__ == "__main__":
    main()
