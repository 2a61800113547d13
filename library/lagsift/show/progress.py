"""An analysis' progress as a bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(kind: str, status: str) -> Iterator[Callable[[float, str], None]]:
    """Gives the function to call with each new progress and status. The bar is wiped at the end."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(desc=kind, total=1, bar_format=layout, leave=False, postfix=status) as bar:

        def show(progress: float, status: str) -> None:
            bar.n = progress
            bar.set_postfix_str(status)

        yield show
