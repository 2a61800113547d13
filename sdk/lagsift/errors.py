"""What the client raises. A job that fails is not a request that failed."""

from lagsift.schemas.jobs import JobInfo, Problem


class LagsiftError(Exception):
    """The root of this tree."""


class ConnectionFailed(LagsiftError):
    """The service could not be reached."""


class APIError(LagsiftError):
    """The service answered with an error."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.status, self.code, self.detail = problem.status, problem.code, problem.detail

    def __str__(self) -> str:
        return self.detail


class Refused(APIError):
    """A 4xx: sending the same again will not help. `detail` names the cause and the remedy."""


class NotFound(Refused):
    """No such series or job, or no longer."""


class NoResult(LagsiftError):
    """A job has no result to give. `job` is its latest state."""

    def __init__(self, job: JobInfo) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        return f"Job {self.job.id} is {self.job.status}."


class JobFailed(NoResult):
    def __str__(self) -> str:
        return f"Job {self.job.id} failed. {self.job.error and self.job.error.detail}"


class JobCanceled(NoResult):
    pass


class JobTimeout(NoResult, TimeoutError):
    """The wait is over, but the job goes on."""

    def __str__(self) -> str:
        return f"{super().__str__()} To wait longer: client.job({self.job.id!r}).result()"
