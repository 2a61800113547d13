"""Every analysis with its defaults on long series, through the SDK, upload included."""

from functools import partial

import numpy as np
from scipy.signal import lfilter

from benchmarks.harness import PeakMemory, children, median_seconds, print_row, servers
from benchmarks.interfaces import fields_of
from lagsift import Client
from lagsift.analyses.registry import SPECS
from lagsift.systems import lorenz

LENGTHS = [50_000, 1_000_000, 10_000_000]


def kinds_of_million(x: np.ndarray) -> dict[str, dict[str, np.ndarray]]:
    steps, rng = np.arange(x.size), np.random.default_rng(62)
    return {
        "smooth": {"x": lorenz(x.size, seed=63)},
        "periodic": {"x": np.sin(2 * np.pi * steps / 1440) + 0.1 * x},
        "rounded": {"x": x.round()},
        "2% missing": {"x": np.where(rng.random(x.size) < 0.02, np.nan, x)},
        "2 columns": {"x": x, "u": rng.standard_normal(x.size)},
    }


def main() -> None:
    x = lfilter([1], [1, -0.4, 0, -0.4], np.random.default_rng(61).standard_normal(LENGTHS[-1]))
    cases = {f"{length:,} noisy": {"x": x[:length]} for length in LENGTHS}
    cases |= {f"1,000,000 {name}": one for name, one in kinds_of_million(x[: 10**6]).items()}
    print_row(["Seconds", *cases, "peak MB"], header=True)
    with servers() as stack, Client(stack.url) as client:
        client.upload(x[: 10**6])  # Starts the process that reads large bodies.
        for kind, model in SPECS.items():
            if model.fewest_columns > 1:
                continue
            runs = [partial(client.run, c, model(**fields_of(kind, [*c]))) for c in cases.values()]
            with PeakMemory(children(stack, "worker")[0]) as memory:
                seconds = [median_seconds(run, repeats=1) for run in runs]
            print_row([f"`{kind}`", *(f"{s:.2f}" for s in seconds), f"{memory.largest:,.0f}"])


if __name__ == "__main__":
    main()
