"""Trees agree with Biopython's and SciPy's, and survive their text."""

import io
from pathlib import Path

import numpy as np
import pytest
from Bio import Phylo
from Bio.Phylo.TreeConstruction import DistanceMatrix, DistanceTreeConstructor
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist, squareform
from tools import FAMILY

import lsdbs
from lsdbs.kernels.joins import NeighbourJoining
from lsdbs.trees.clustering import join_neighbours, upgma
from lsdbs.trees.newick import read_newick, to_newick
from lsdbs.trees.tree import Tree
from lsdbs.trees.weights import balanced, leaf_weights


def paths(tree):
    """The length of the way between each two leaves, which says all about an unrooted tree."""
    below, square = [{leaf: 0.0} for leaf in range(tree.leaves)], np.zeros((tree.leaves,) * 2)
    for pair in tree.joins:
        a, b = ({leaf: d + tree.lengths[node] for leaf, d in below[node].items()} for node in pair)
        square[np.ix_(list(a), list(b))] = np.add.outer(list(a.values()), list(b.values()))
        below.append(a | b)
    return squareform(square + square.T)


def paths_in(their_tree, names):
    return [their_tree.distance(a, b) for k, a in enumerate(names) for b in names[k + 1 :]]


def biopythons_paths(condensed, names):
    lower = [row[: k + 1] for k, row in enumerate(squareform(condensed).tolist())]
    return paths_in(DistanceTreeConstructor().nj(DistanceMatrix(names, lower)), names)


def random_tree(random, leaves):
    tops, joins = list(range(leaves)), []
    while len(tops) > 1:
        joins.append(tuple(tops.pop(random.integers(len(tops))) for _ in range(2)))
        tops.append(leaves + len(joins) - 1)
    return Tree(joins, [*random.uniform(0.01, 1, 2 * leaves - 2), 0.0])


@pytest.mark.parametrize("leaves", [3, 4, 5, 12, 30])
@pytest.mark.parametrize("seed", range(3))
def test_neighbour_joining_is_biopythons(leaves, seed):
    condensed = np.random.default_rng(seed).uniform(0.1, 1, leaves * (leaves - 1) // 2)
    wanted = biopythons_paths(condensed, list(map(str, range(leaves))))
    assert paths(join_neighbours(condensed, leaves)) == pytest.approx(wanted)


def test_the_tree_of_real_proteins_is_biopythons():
    distances = lsdbs.distance(FAMILY)
    ours = paths_in(Phylo.read(io.StringIO(distances.newick()), "newick"), distances.names)
    assert ours == pytest.approx(biopythons_paths(distances.condensed(), distances.names), abs=1e-5)


def test_neighbour_joining_recovers_a_large_tree():
    wanted = paths(random_tree(np.random.default_rng(0), 600))
    assert np.allclose(paths(join_neighbours(wanted.copy(), 600)), wanted)


@pytest.mark.parametrize("kind", ["tree", "points", "equal"])
def test_a_join_scans_few_rows(kind):
    random = np.random.default_rng(0)
    condensed = {
        "tree": paths(random_tree(random, 1000)),
        "points": pdist(random.random((1000, 20))),
        "equal": np.full(1000 * 999 // 2, 0.3),
    }[kind]
    joining = NeighbourJoining(condensed, 1000)
    for _ in range(999):
        joining.next()
    assert joining.rows_scanned() < 40 * 1000  # all rows would be 500 a join


def test_upgma_is_scipys():
    condensed = pdist(np.random.default_rng(0).random((80, 3)))
    wanted = cophenet(linkage(condensed, "average"))
    assert paths(upgma(squareform(condensed), np.ones(80, int))) == pytest.approx(wanted)


def test_a_weight_in_upgma_counts_as_copies():
    random = np.random.default_rng(0)
    points, weights = random.random((30, 3)), random.integers(1, 5, 30)
    copied = squareform(cophenet(linkage(pdist(points.repeat(weights, axis=0)), "average")))
    firsts = weights.cumsum() - 1
    wanted = squareform(copied[np.ix_(firsts, firsts)])
    assert paths(upgma(squareform(pdist(points)), weights)) == pytest.approx(wanted)


@pytest.mark.parametrize("seed", range(10))
def test_rooting_and_pruning_keep_the_paths(seed):
    random = np.random.default_rng(seed)
    tree, kept = random_tree(random, 20), random.permutation(20)[:7]
    assert paths(balanced(tree)) == pytest.approx(paths(tree))
    wanted = squareform(squareform(paths(tree))[np.ix_(kept, kept)])
    assert paths(tree.pruned_to(kept.tolist())) == pytest.approx(wanted)


def test_weights_share_each_edge_among_its_leaves():
    tree = balanced(Tree([(0, 1), (3, 2)], [1.0, 1.0, 6.0, 1.0, 0.0]))  # the root moves by 2
    assert leaf_weights(tree) == pytest.approx(np.array([1 + 3 / 2, 1 + 3 / 2, 4]) / 9)


def test_any_name_survives_newick():
    names = ["sp|P1|A_B", "a(b)", "it's", "x:1,y;", "[z]", '"q"', "é", "12"]
    tree = random_tree(np.random.default_rng(0), len(names))
    Path("t.nwk").write_text(to_newick(tree, names))
    assert paths(read_newick("t.nwk", names)) == pytest.approx(paths(tree), abs=1e-5)


def test_a_tree_as_deep_as_it_is_wide():
    leaves = 3000
    tree = Tree(
        [(0, 1), *((leaves + k, k + 2) for k in range(leaves - 2))], [1.0] * (2 * leaves - 1)
    )
    names = [f"s{k}" for k in range(leaves)]
    Path("t.nwk").write_text(to_newick(balanced(tree), names))
    assert read_newick("t.nwk", names).leaves == leaves
