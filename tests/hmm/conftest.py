import random
import shutil
import subprocess
from pathlib import Path

import pytest
from profile_hmms import family_hmm, write_models
from programs import MODEL
from sequences import mutated, protein
from tools import PROTEINS, QUERIES, read_fasta, write_fasta


@pytest.fixture(scope="session")
def _made(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("hmm"), random.Random(0)
    kinase, atpase, calcium = read_fasta(QUERIES).values()
    shutil.copy(QUERIES, folder / "queries.fa")
    shutil.copy(PROTEINS, folder / "proteins.fa")
    write_fasta(folder / "few.fa", dict(list(read_fasta(PROTEINS).items())[::8]))

    models = [family_hmm(rng, kinase[100:220], "a_kinase_whose_name_is_rather_long")]
    models += [family_hmm(rng, calcium[130:165], "hand"), family_hmm(rng, protein(rng, 50), "none")]
    models[0].accession, models[0].consensus_structure = "EX00000000002.1", "HE" * 60
    models[1].reference, models[1].description = "x" * 35, "an EF hand " * 12
    for model in models:
        model.cutoffs.gathering = model.cutoffs.trusted = model.cutoffs.noise = 15.0, 10.0
    library = write_models(folder / "library.hmm", models)
    library.write_bytes(MODEL.read_bytes() + library.read_bytes())
    if shutil.which("hmmpress"):
        subprocess.run(["hmmpress", shutil.copy(library, folder / "pressed.hmm")], check=True)

    def relative():
        return mutated(rng, atpase, 0.3)

    untidy = [
        f"\n>stop ends with one\n{relative()}*",
        ">empty",
        f"> spaced\tand\ttabbed  \r\n{relative().lower()}\r",
        ">star\n*",
        f">nr one\x01other two\n{relative()[:90]}*{relative()[90:]}",
        ">caf\xe9 " + "\xe9" * 120 + f"\n{relative()[:60]}BJOUXZ{relative()[60:]}",
        *[f">twice\n{atpase}"] * 2,
        f">wrapped\n{atpase[:50]} {atpase[50:99]}\n\n\t{atpase[99:]}",
        f">tandem\n{calcium[120:200] * 6}*",
        ">last",
    ]
    (folder / "untidy.fa").write_bytes("\n".join(untidy).encode("latin-1"))
    return folder


@pytest.fixture(autouse=True)
def _inputs(_in_an_empty_folder, _made):
    shutil.copytree(_made, Path.cwd(), dirs_exist_ok=True)
