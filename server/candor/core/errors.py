"""Failures that reach the user as one message: the cause, then the remedy."""


class CandorError(Exception):
    exit_status = 3


class InputError(CandorError):
    """The user's file, arguments or settings cannot be used."""

    exit_status = 2


class ModelError(CandorError):
    """The model could not be loaded or reached. Never evidence about a candidate."""


class SandboxError(CandorError):
    """The sandbox broke while in use. Never evidence about a candidate."""


class CannotRunError(CandorError):
    """Code cannot be run here, so the verdict is `unverified`."""


class CancelledError(Exception):
    """The user no longer wants the result."""
