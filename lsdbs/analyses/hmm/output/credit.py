"""Names the release of HMMER that pyhmmer holds. Other programs look for it in these words."""

from lsdbs import version

VERSION, DATE = "3.4", "Aug 2023"

_PURPOSES = {
    "jackhmmer": "iteratively search a protein sequence against a protein database",
    "phmmer": "search a protein sequence against a protein database",
    "hmmsearch": "search profile(s) against a sequence database",
    "hmmscan": "search sequence(s) against a profile database",
}
RULE = "#" + " -" * 36 + "\n"


def banner(program: str) -> str:
    return (
        f"# {program} :: {_PURPOSES[program]}\n"
        f"# HMMER {VERSION} ({DATE}); http://hmmer.org/\n"
        f"# Run by lsdbs {version.VERSION}, through HMMER's own code in pyhmmer.\n"
        "# HMMER is the work of Sean Eddy and others, and pyhmmer that of Martin Larralde.\n"
        f"{RULE}"
    )
