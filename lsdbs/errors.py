"""The errors that are the input's or the machine's fault. Any other exception is a bug."""


class LsdbsError(Exception):
    """Bad input or a failure. The message is one line that says where and why.

    It is written with the command line's flags. `args[0]` keeps those, and `str` gives the keywords
    of the Python function that has raised it.
    """

    _in_python: str | None = None

    def __str__(self) -> str:
        return self._in_python or super().__str__()


class UsageError(LsdbsError, ValueError):
    """An option is out of range, or at odds with another."""


class LateRefusal(LsdbsError):
    """A run has met input that must be changed, after which its checkpoint would be refused."""


class DeviceError(LsdbsError):
    """A GPU has failed. Another device may do its work."""


class Stopped(BaseException):
    """A signal has asked the process to end. Its argument is the signal's number."""

    resumable = False  # whether the same command would go on from a checkpoint
    is_agreed = False  # whether the other ranks know, and will end too
