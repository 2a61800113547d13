"""What waiting for a job raises. A job that fails is not a request that failed."""

from lagsift.base.text import printable
from lagsift.client.schema import JobInfo
from lagsift.errors import LagsiftError


class NoResult(LagsiftError):
    """A job has no result to give. `job` is its latest state."""

    def __init__(self, job: JobInfo) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return f"Job {self.job.id} is {self.job.status}."


class JobFailed(NoResult):
    def __str__(self) -> str:
        return printable(f"Job {self.job.id} failed. {self.job.error and self.job.error.detail}")


class JobCanceled(NoResult):
    pass


class JobTimeout(NoResult, TimeoutError):
    """The wait is over, but the job goes on."""

    def __str__(self) -> str:
        return f"{super().__str__()} To wait longer: client.job({self.job.id!r}).result()"
