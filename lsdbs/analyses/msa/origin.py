"""What an alignment was made by."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    version: str
    method: str  # as it was chosen, or `add`
    guided: bool  # by the user's tree
    added: int  # the last rows, if the others were given as an alignment
    checksum: str  # of the sequences
