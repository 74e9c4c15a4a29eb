"""Tells a file's format from how its text opens."""

import re

# A title line, and a first block of rows with Clustal's marks of conservation below it.
_MARKED_BLOCK = r".*\n\s*\n(\S+[ \t]+[\w.*~-]+[ \d]*\n)+ +[*:.][*:. ]*$"
_CLUSTAL_TITLE = (
    r"(?i:(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|KALIGN|MAFFT|T.?COFFEE)\b.*\n\s*\n"
    r"|CLUSTAL ?[WXO]\b.*\n|.*\b(multiple|sequence|format) alignment\b.*\n)(?!\s*(>|\Z))"
)

_SIGNATURES = {  # the first that matches counts
    "BAM": r"BAM\x01",
    "CRAM": r"CRAM[\x01-\x04]",
    "SAM": r"@(HD|SQ|RG|PG|CO)\t.*\n(?![A-Za-z]+$)",  # in FASTQ, letters would follow
    "SAM without a header": r"(?![@#;])\S+\t\d+\t\S+\t\d+\t\d+\t(\*|(\d+[MIDNSHP=X])+)\t",
    "Stockholm": r"# ?STOCKHOLM",
    "NEXUS": r"(?i:#NEXUS)",
    "MEGA": r"(?i:#MEGA\s*$)",
    "GDE": r"([#%]\S+\n([A-Za-z.~-]+\n)+){2}",
    "GFF": r"##gff-version",
    "VCF": r"##fileformat=VCF",
    "MAF": r"##maf",
    "MSF": r"!![AN]A_MULTIPLE_ALIGNMENT|(?!>)([^>\n].*\n|\n){0,100}?.*\bMSF: *\d+\s+Type:",
    "GCG": r"!![AN]A_SEQUENCE",
    "PHYLIP": r"(?!10 {8,}20\s)\d+[ \t]+\d+([ \t]+[A-Za-z]{1,4})*[ \t]*\n",  # and no ruler
    "GenBank": r"LOCUS {2,}\S",
    "EMBL or UniProt's text": r"ID {3}\S",
    "PDB": r"(HEADER {4}|CRYST1 |(ATOM|HETATM|MODEL|REMARK|SEQRES) +\d+\s)",
    "mmCIF": r"data_\w+\s*\n\s*[#_]",
    "a profile HMM": r"HMMER\d|HHsearch \d",
    "a PSSM": r"Last position-specific",
    "XML or HTML": r"<[?!A-Za-z]",
    "JSON": r"\{\s*\"|\[\s*[{\"]",
    "a spreadsheet or another zip archive": r"PK\x03\x04",
    "RTF": r"\{\\rtf",
    "Clustal": rf"(?![>#;@])({_CLUSTAL_TITLE}|{_MARKED_BLOCK})",
}
_OPENING = 1 << 16  # characters


def recognise(text: str) -> str | None:
    """Returns the name of the text's format, unless it is FASTA or unknown."""
    opening = text[:_OPENING].lstrip()
    if not opening or opening.startswith(">"):
        return None
    matching = (name for name, start in _SIGNATURES.items() if re.match(start, opening, re.M))
    return next(matching, None)
