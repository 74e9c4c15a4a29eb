"""An alignment reads the same in each format that other tools write."""

from pathlib import Path

import pytest
from tools import PROTEINS, refusal

from lsdbs.analyses.msa.existing import read_alignment
from lsdbs.database.family import read_entries
from lsdbs.errors import LsdbsError
from lsdbs.formats.alphabet import encode, looks_nucleic

FILES = {
    "dots.fa": ">Homo_sapie\nMKVLAAGGWDEF\n>Mus\n~KVL..GGWDE*\n",
    "strict.phy": "2 12\nHomo_sapieMKVLAAGGWD EF\nMus       -KVL--GGWD E-\n",
    "relaxed.phy": " 2 12\nHomo_sapie MKVLAAGGWDEF\nMus -KVL--GGWDE-\n",
    "interleaved.phy": "2 12\nHomo_sapieMKVLAA\nMus       -KVL--\n\nGGWDEF\nGGWDE-\n",
    "sequential.phy": "2 12\nHomo_sapieMKVLAA\nGGWDEF\nMus       -KVL--\nGGWDE-\n",
    "a.pir": ">P1;Homo_sapie\nkinase\nMKVLAAGGWDEF*\n>P1;Mus\nkinase\n-KVL--GGWDE-*\n",
    "a.sto": "# STOCKHOLM 1.0\nHomo_sapie MKVLAAGGWDEF\nMus .KVL..GGWDE-\n//\n",
    "a.aln": "CLUSTAL W\n\n\nHomo_sapie MKVLAAGGWDEF\nMus        -KVL--GGWDE-\n",
    "a.a3m": ">Homo_sapie\nmKVLaaGGWDEF\n>Mus\nKVLGGWDE-\n",
}


@pytest.mark.parametrize("name", FILES)
def test_as_an_alignment_and_as_sequences(name):
    Path(name).write_text(FILES[name])
    entries, layout = read_alignment(name)
    assert [entry.header.split()[0] for entry in entries] == ["Homo_sapie", "Mus"]
    assert (layout.width, layout[1].tolist()) == (12, [1, 2, 3, 6, 7, 8, 9, 10])
    wanted = [encode("MKVLAAGGWDEF"), encode("KVLGGWDE")]
    assert [e.codes for e in entries] == [e.codes for e in read_entries(name)] == wanted


def test_phylip_of_another_size_than_it_states():
    Path("a.phy").write_text("2 7\na MKWCHYFDEWLLAVKRPQGS\nb MKWCHYFDEWLLAVKRPQGS\n")
    with pytest.raises(LsdbsError, match="does not hold the 2 rows of 7 columns"):
        read_alignment("a.phy")


def test_a_search_does_not_take_phylip_for_one_protein():
    Path("a.phy").write_text("2 3\nhuman MKW\nmouse MKW\n")
    assert "as PHYLIP does" in refusal("search", "a.phy", PROTEINS)


@pytest.mark.parametrize(
    ("letters", "nucleic"),
    [
        ("ACGTRYACGTACGTKMACGTACGTSWACGT", True),
        ("ACGUACGUACGU", True),
        ("ACGTEFACGTACGTLIACGTACGTPQACGT", False),
        ("MKWHYDVRSAGTMKWHYDVRSAGT", False),
    ],
)
def test_nucleotides_are_told_by_their_letters(letters, nucleic):
    assert looks_nucleic(encode(letters)) == nucleic
