"""A job's progress as a bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lagsift.schemas.jobs import JobInfo


@contextmanager
def progress_bar(job: JobInfo) -> Iterator[Callable[[JobInfo], None]]:
    """Gives the function to call with each new state. The bar is wiped at the end."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(desc=job.kind, total=1, bar_format=layout, leave=False, postfix=job.status) as bar:

        def show(job: JobInfo) -> None:
            bar.n = job.progress
            bar.set_postfix_str(job.status)

        yield show
