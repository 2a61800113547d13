"""The errors that are the user's to mend."""

_KEPT = 2000


class Refusal(Exception):
    """Input that cannot be worked on. `detail` names the cause and the remedy, for a person."""

    def __init__(self, code: str, detail: str) -> None:
        if len(detail) > 2 * _KEPT:
            # A long list may be quoted between the cause and the remedy.
            detail = f"{detail[:_KEPT]} ... {detail[-_KEPT:]}"
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class SetupError(Exception):
    """A command cannot run as things are set up. The message says what to change."""
