"""The errors that are the user's to mend."""


class Refusal(Exception):
    """Input that cannot be worked on. `detail` names the cause and the remedy, for a person."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class SetupError(Exception):
    """A command cannot run as things are set up. The message says what to change."""
