"""What the API takes and gives. An option's values are checked by the command's own code."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema

from lsdbs.analyses.msa.methods import METHODS
from lsdbs.analyses.search.options import DEFAULT_TOP, MODES, RANKINGS
from lsdbs.analyses.search.sources import QUERY_FORMATS
from lsdbs.database.family import ALPHABETS
from lsdbs.formats.files import Pasted, to_bytes
from lsdbs.formats.wording import either

State = Literal["queued", "running", "done", "failed", "cancelled"]


def _text(value: object) -> str:
    """Unlike pydantic's `str`, it may hold the escapes of bytes that are not UTF-8."""
    if not isinstance(value, str):
        raise ValueError("should be a string")
    to_bytes(value)
    return value


Text = Annotated[str, PlainValidator(_text), WithJsonSchema({"type": "string"})]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    fasta: Text = Field(description="The text of the input file.")
    outfmt: str | int | None = Field(None, description="The result's default format.")
    names: dict[str, Text] = Field(
        {}, description="The file that each text is from, by its field, for its format and name."
    )

    def pasted(self, field: str, text: str) -> Pasted:
        name = "".join(c if c.isprintable() else "?" for c in self.names.get(field, "")[-200:])
        return Pasted(name or field, text)


class SearchRequest(Request):
    """The options of `lsdbs search`."""

    database: str | None = Field(None, description="By default the first.")
    top: int = Field(DEFAULT_TOP, description="Hits for each query; 0 for all.")
    evalue: float | None = Field(None, description='"inf" for no cut.')
    db_size: float | None = Field(None, description="In residues, for E-values.")
    rank_by: str = Field("score", description=f"{either(RANKINGS)}.")
    keep_ties: bool = False
    mode: str = Field("local", description=f"{either(MODES)}.")
    window: tuple[int, int] | str | None = Field(None, description="As [80, 120], in percent.")
    iterations: int = 1
    inclusion_evalue: float | None = None
    composition: bool | None = None
    query_format: str | None = Field(None, description=f"{either(QUERY_FORMATS)}.")
    taxids: list[int | str] | int | str | None = None
    exclude_taxids: list[int | str] | int | str | None = None
    ids: list[Text] | Text | None = Field(None, description="Search only these sequences.")
    matrix: Text = Field("BLOSUM62", description="A built-in name, or the text of a matrix.")
    gap_open: int | None = None
    gap_extend: int | None = None
    sieve: bool = True


class MsaRequest(Request):
    """The options of `lsdbs msa`."""

    method: str = Field("auto", description=f"{either(METHODS)}.")
    alphabet: str = Field("auto", description=f"{either(ALPHABETS)}.")
    add: Text | None = Field(None, description="The text of an alignment to add to.")
    guide_tree: Text | None = Field(None, description="A tree in Newick.")


class Status(BaseModel):
    id: str
    kind: str = Field(description="search or msa.")
    state: State
    progress: float = Field(description="From 0 to 1.")
    summary: str | None = Field(default=None, description="The command's closing line.")
    error: str | None = None
    warnings: list[str] = []


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str
    ranks: int
    queued: int
    running: int


class Served(BaseModel):
    name: str
    sequences: int
    residues: int
    checksum: str
    example: str = Field(description="One of its sequences, as FASTA.")


class Refusal(BaseModel):
    detail: str
    usage: bool = Field(False, description="Whether an option is at fault, and not an input.")
