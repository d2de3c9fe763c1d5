"""The exceptions of the package."""


class Error(RuntimeError):
    """A job, a command or a call of the driver has failed."""


class BadInput(Error, ValueError):
    """The command has refused its input, or cannot reach its coordinator. Nothing has changed."""


class NoAnswer(Error, LookupError):
    """There is no winner to give."""


class NotTuned(Error, LookupError):
    """A call has no stored winner, and may not tune one."""
