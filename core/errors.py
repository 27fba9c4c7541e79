"""Errors that a user can act on. Each message names the file, row or setting, and the fix."""

INTERRUPTED = 130  # the exit status after Ctrl-C


class UgcmillError(Exception):
    """A job could not be done. The command line prints the message and exits with 1."""


class UsageError(UgcmillError):
    """The call itself was wrong. The command line exits with 2."""


class NotFoundError(UgcmillError):
    """Nothing has that name or id. The web pages answer with 404."""


class MissingExtraError(UgcmillError):
    """A feature needs an optional install."""

    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(extra, purpose)  # both, so that it survives the trip from a worker
        self.extra, self.purpose = extra, purpose

    def __str__(self) -> str:
        return (
            f"{self.purpose} needs the {self.extra} extra. "
            f'In the ugcmill checkout, run: pip install ".[{self.extra}]"'
        )
