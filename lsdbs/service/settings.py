"""Holds and checks the service's settings."""

from dataclasses import dataclass

from lsdbs.errors import UsageError
from lsdbs.formats.files import PathLike

HOST, PORT, JOBS = "127.0.0.1", 8000, "lsdbs-jobs"
MAX_QUEUE, MAX_REQUEST, KEEP_DAYS = 1000, "4M", 7.0
# The client knows this 503 from those that soon pass.
NO_DISK = "the service cannot use its disk, which may be full"


@dataclass(frozen=True)
class Settings:
    host: str
    port: int
    token: str | None
    jobs: PathLike
    max_queue: int
    max_request: int  # bytes
    keep_days: float
    taxonomy: PathLike | None
    environmental: str | None  # these two are names of databases
    pairing_database: str | None
    a3m_method: str

    def __post_init__(self) -> None:
        if self.port not in range(1 << 16):
            raise UsageError(f"--port must be from 0 to 65535, not {self.port}")
        for option in ("max_queue", "max_request", "keep_days"):
            if not (value := getattr(self, option)) > 0:
                raise UsageError(f"--{option.replace('_', '-')} must be above 0, not {value}")
