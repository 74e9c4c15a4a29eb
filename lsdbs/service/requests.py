"""What the API takes and gives. An option's values are checked by the command's own code."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema, create_model

from lsdbs.analyses.hmm.options import Options as HmmOptions
from lsdbs.analyses.msa.options import Options as MsaOptions
from lsdbs.analyses.search.options import Options as SearchOptions
from lsdbs.formats.files import MemoryFile, to_bytes
from lsdbs.formats.wording import either
from lsdbs.options import Options, Scope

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
    outfmt: str | int | None = Field(default=None, description="The result's default format.")
    names: dict[str, Text] = Field(
        {}, description="The file that each text is from, by its field, for its format and name."
    )

    def file(self, field: str) -> MemoryFile:
        """Returns the text of a field as a file. A list has a line for each item."""
        name = "".join(c if c.isprintable() else "?" for c in self.names.get(field, "")[-200:])
        text = getattr(self, field)
        return MemoryFile(name or field, "\n".join(text) if isinstance(text, list) else text)

    def arguments(self, options: type[Options]) -> dict[str, Any]:
        """Returns the options as the public function would take them."""
        given = dict(self)
        for each in options.declared():
            if each.scope is Scope.UPLOADED and given[each.name] is not None:
                given[each.name] = self.file(each.name)
        return given


def _fields(options: type[Options]) -> dict[str, Any]:
    """Returns a request's field for each declared option that the service takes."""
    fields = {}
    for each in options.declared():
        accepts, words = each.accepts, [each.help]
        if each.scope is Scope.UPLOADED:
            accepts = list[Text] | Text if each.name == "ids" else Text
            words.append("Give the file's text.")
        if each.choices:
            words.append(f"One of {either(each.choices)}.")
        if each.scope.is_served:
            field = Field(each.default, description=" ".join(words))
            fields[each.name] = accepts if each.default is not None else accepts | None, field
    return fields


class _Searching(Request):
    database: str | None = Field(None, description="By default the first.")


class _WithModels(_Searching):
    keep_models: bool = Field(False, description="Store the model of each of jackhmmer's rounds.")


if TYPE_CHECKING:

    class SearchRequest(_Searching): ...

    class MsaRequest(Request): ...

    class HmmerRequest(_WithModels): ...

else:
    SearchRequest = create_model(
        "SearchRequest",
        __base__=_Searching,
        __doc__="The options of `lsdbs search`.",
        **_fields(SearchOptions),
    )
    MsaRequest = create_model(
        "MsaRequest", __base__=Request, __doc__="The options of `lsdbs msa`.", **_fields(MsaOptions)
    )
    HmmerRequest = create_model(
        "HmmerRequest",
        __base__=_WithModels,
        __doc__="A search by one of HMMER's programs. `fasta` holds its queries or its models.",
        **_fields(HmmOptions),
    )


class ColabFoldRequest(Request):
    """A ticket of the ColabFold routes."""

    mode: str
    pairs: bool


AnyRequest = SearchRequest | MsaRequest | HmmerRequest | ColabFoldRequest
KINDS: dict[str, type[AnyRequest]] = {
    "search": SearchRequest,
    "msa": MsaRequest,
    "hmmer": HmmerRequest,
    "colabfold": ColabFoldRequest,
}


class Status(BaseModel):
    id: str
    kind: str = Field(description="search, msa, hmmer or colabfold.")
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
    fingerprint: str = Field(description="Two databases share it only if they are stored alike.")
    example: str = Field(description="One of its sequences, as FASTA.")


class Refusal(BaseModel):
    detail: str
    usage: bool = Field(False, description="Whether an option is at fault, and not an input.")
