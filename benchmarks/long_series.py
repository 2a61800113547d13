"""Every analysis with its defaults on long series, through the SDK, upload included."""

import numpy as np
from scipy.signal import lfilter

from benchmarks.harness import PeakMemory, children, median_seconds, print_row, servers
from benchmarks.interfaces import fields_of
from lagsift import Client
from lagsift.schemas.kinds import SPECS

LENGTHS = [50_000, 1_000_000, 10_000_000]


def main() -> None:
    x = lfilter([1], [1, -0.4, 0, -0.4], np.random.default_rng(61).standard_normal(LENGTHS[-1]))
    print_row(["AR, seconds", *(f"N = {n:,}" for n in LENGTHS), "peak MB"], header=True)
    with servers() as stack, Client(stack.url) as client:
        for kind, model in SPECS.items():
            spec = model(**fields_of(kind, ["x"]))
            with PeakMemory(children(stack, "worker")[0]) as memory:
                seconds = [
                    median_seconds(lambda n=n, s=spec: client.run(x[:n], s), 1) for n in LENGTHS
                ]
            print_row([f"`{kind}`", *(f"{s:.2f}" for s in seconds), f"{memory.largest:,.0f}"])


if __name__ == "__main__":
    main()
