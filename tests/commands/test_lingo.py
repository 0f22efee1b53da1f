"""lingo against multisets in plain Python, and a sparse product in SciPy."""

import csv
import gzip
import json
import re
import signal
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from test_tables import costs

from harness import RANKS, read_all
from interrupt import held

EVERYTHING = ["--histogram", "--full-matrix"]


def pieces(smiles):
    normal = re.sub(r"(\[[^]]*\]?)|(%)\d\d|\d", lambda m: m[1] or (m[2] or "") + "0", smiles)
    return Counter(normal[i : i + 4] for i in range(len(normal) - 3))


def shared_and_union(references, queries):
    """The least of two counts is the number of levels that both reach."""
    columns, cells = {}, []
    for row, smiles in enumerate([*references, *queries]):
        for piece, count in pieces(smiles).items():
            cells += [(row, columns.setdefault((piece, n), len(columns))) for n in range(count)]
    shape = (len(references) + len(queries), len(columns))
    sets = sparse.csr_array((np.ones(len(cells), "i4"), np.transpose(cells)), shape)
    a, b = sets[: len(references)], sets[len(references) :]
    shared = (a @ b.T).toarray()
    return shared, np.maximum(a.sum(1)[:, None] + b.sum(1) - shared, 1)


def verify(found, shared, union, top=10, least=None):
    matrix = (shared / union).astype("f4")
    best = np.argsort(-matrix, axis=1, kind="stable")[:, :top]
    np.testing.assert_array_equal(found["top/index"], best, strict=True)
    np.testing.assert_array_equal(
        found["top/similarity"], np.take_along_axis(matrix, best, 1), strict=True
    )
    if "matrix" in found:
        np.testing.assert_array_equal(found["matrix"], matrix, strict=True)
    if "histogram" in found:
        counts = [np.bincount(row, minlength=101) for row in 100 * shared // union]
        np.testing.assert_array_equal(found["histogram"], counts, strict=True)
    if least is not None:
        near = matrix >= np.float32(least)
        np.testing.assert_array_equal(found["neighbours/offset"], [0, *near.sum(1).cumsum()])
        np.testing.assert_array_equal(found["neighbours/index"], near.nonzero()[1])
        np.testing.assert_array_equal(found["neighbours/similarity"], matrix[near])


def random_smiles(rng, count):
    parts = [
        "C",
        "C",
        "c1",
        "c2",
        "N",
        "(=O)",
        "[13C]",
        "[12C]",
        "%12",
        "%13",
        "Cl",
        "[Cl+3]",
        "cc",
    ]
    lengths = rng.choice([1, 3, 12, 25, 40, 400], count, p=[0.02, 0.08, 0.4, 0.4, 0.09, 0.01])
    return ["C" + "".join(rng.choice(parts, length - 1)) for length in lengths]


def write(name, smiles):
    Path(name).write_text("\n".join(smiles))
    return name


@pytest.mark.parametrize(("ranks", "memory"), [(1, "auto"), *((ranks, "4M") for ranks in RANKS)])
def test_random_molecules(splitbox, ranks, memory):
    rng = np.random.default_rng([ranks, len(memory)])
    references = [*random_smiles(rng, 150), "C" * 259, "C" * 258, "C" * 1500]
    queries = [*random_smiles(rng, rng.choice([4096, 4097, 9000]) - 53), *references[-53:]]
    files = [write("a.smi", references), write("b.smi", queries)]
    choices = [
        {},
        {"top": 1, "min-similarity": 0.3},
        {"top": 100, "min-similarity": 0, "histogram": True},
        {"top": 10**6, "min-similarity": 1},
        {"min-similarity": 0.5, "full-matrix": True},
    ]
    results = splitbox.each(
        "lingo", [(files, c) for c in choices], f"--memory={memory}", ranks=ranks
    )
    counts = shared_and_union(references, queries)
    for options, found in zip(choices, results):
        verify(found, *counts, options.get("top", 10), options.get("min-similarity"))
        assert ("matrix" in found, "histogram" in found) == (
            "full-matrix" in options,
            "histogram" in options,
        )


def test_the_rules(splitbox):
    pairs = {
        ("C1CC1N", "C2CC2N"): 1,
        ("C%12CC%12", "C%34CC%34"): 1,
        ("C%12CC", "C1CC"): 0,
        ("[13C]", "[12C]"): 0,
        ("C[Cl+3]", "C[Cl+2]"): 2 / 6,
        ("CCCCCC", "CCCC"): 1 / 3,
        ("CCO", "CCO"): 0,
        ("C" * 56, "C" * 103): 53 / 100,
    }
    files = [write(name, side) for name, side in zip(("a.smi", "b.smi"), zip(*pairs))]
    splitbox("lingo", *files, "-o", "out.h5", *EVERYTHING, "--min-similarity=0.53", ranks=2)
    found = read_all("out.h5")
    np.testing.assert_array_equal(found["matrix"].diagonal(), np.float32(list(pairs.values())))
    assert found["histogram"][-1, 53] == 1
    assert found["neighbours/index"][-1] == len(pairs) - 1


@pytest.mark.parametrize("count", [65536, 65537])
def test_references_and_queries_around_the_limit_of_a_cuda_grid(splitbox, count):
    few = random_smiles(np.random.default_rng(0), 7)
    many = np.resize(np.arange(7), count)
    files = [write("many.smi", [few[i] for i in many]), write("few.smi", few)]
    cases = [(files, {"full-matrix": True}), (files[::-1], {"min-similarity": 1})]
    tall, wide = splitbox.each("lingo", cases)
    shared, union = shared_and_union(few, few)
    verify(tall, shared[many], union[many])
    verify(wide, shared[:, many], union[:, many], least=1)


@pytest.mark.parametrize("ranks", [1, 4])
def test_the_national_cancer_institute(splitbox, data, ranks):
    path = data("smiles/nci_first_5K.smi")
    splitbox("lingo", path, "-o", "out.h5", *EVERYTHING, "--min-similarity=0.7", ranks=ranks)
    found = read_all("out.h5")
    known = {(1, 2): 4 / 47, (1, 2053): 11 / 18, (3, 1521): 32 / 42}
    known |= {(2021, 3400): 29 / 59, (1292, 2889): 30 / 55}
    for (i, j), similarity in known.items():
        assert found["matrix"][i - 1, j - 1] == np.float32(similarity)
    rows = np.repeat(np.arange(4999), np.diff(found["neighbours/offset"]))
    assert (rows < found["neighbours/index"]).sum() == 4257

    smiles, names = zip(*(line.split() for line in path.read_text().splitlines()))
    assert tuple(found["query_names"].astype(str)) == names
    if ranks > 1:
        verify(found, *shared_and_union(smiles, smiles), least=0.7)


def test_chembl(splitbox, data):
    path = data("smiles/chembl24_sample100.csv")
    rows = list(csv.DictReader(path.read_text().splitlines()))
    splitbox("lingo", path, "-o", "out.h5", *EVERYTHING, "--name-column=chemblid", ranks=3)
    found, smiles = read_all("out.h5"), [row["smiles"] for row in rows]
    assert found["reference_names"].astype(str).tolist() == [row["chemblid"] for row in rows]
    verify(found, *shared_and_union(smiles, smiles))
    sets = [pieces(text) for text in smiles]
    plain = [[sum((a & b).values()) / sum((a | b).values()) for b in sets] for a in sets]
    np.testing.assert_array_equal(found["matrix"], np.float32(plain))


def library_of(rng, count):
    """Writes many molecules of a few kinds. Returns the kinds, and the kind of each molecule."""
    kinds = [smiles for smiles in random_smiles(rng, 3000) if len(smiles) < 60]
    chosen = rng.integers(len(kinds), size=count)
    write("library.smi", [kinds[i] for i in chosen])
    return kinds, chosen


def test_a_few_molecules_are_looked_up_in_a_library_that_is_not_held(splitbox):
    kinds, chosen = library_of(np.random.default_rng(1), 100_003)
    Path("library.smi.gz").write_bytes(gzip.compress(Path("library.smi").read_bytes(), 1))
    few = [*kinds[:5], "C", "OOOOOO"]
    cases = [
        ([write("one.smi", few[:1]), "library.smi.gz"], {}),
        ([write("few.smi", few), "library.smi"], {"top": 500}),
    ]
    # The library's pieces alone would take 10 MB.
    one, all_ = splitbox.each("lingo", cases, "--host-memory=2M", ranks=3)
    shared, union = (counts[:, chosen] for counts in shared_and_union(few, kinds))
    verify(one, shared[:1], union[:1])
    verify(all_, shared, union, top=500)
    assert one["query_names"][-1] == b"100003"

    step = {"command": "lingo", "input": cases[1][0], "top": 500, "output": "resumed.h5"}
    with held(splitbox, [step | {"memory": "500K"}], 0, "--resume", ranks=2) as run:
        run.send(signal.SIGUSR1, run.ranks()[-1:])
    assert "stopped by SIGUSR1" in run.messages[-1]
    assert "resumed with" in splitbox("run", "held.yml", "--resume", "--progress-mark=mark")
    verify(read_all("resumed.h5"), shared, union, top=500)


def test_each_rank_reads_only_its_share_of_the_references(splitbox):
    write("few.smi", ["CCCCO"])
    size = Path("many.smi").write_text(f"CCCCN\tname\t{'x' * 300}\n" * 60000)
    line = ["few.smi", "--top=1", "-o", "out.h5"]
    small, large = (costs(splitbox, "lingo", f, *line, ranks=4) for f in ("few.smi", "many.smi"))
    # Rank 0 makes the index and copies the names, the ranks share a pass, and each reads ahead.
    assert large[1] - small[1] < 5 * size


def test_blocks_are_sized_by_their_work(splitbox):
    Path("a.smi").write_text(f"{'CCO' * 17}\n" * 500_000)
    step = {"command": "lingo", "input": "a.smi"}
    steps = [step | {"output": "a.h5"}, step | {"output": "b.h5", "histogram": True}]
    report = splitbox.run(steps, "--dry-run", env={"OMP_NUM_THREADS": "2"})
    blocks = re.findall(r"blocks? of (?:up to )?(\d+) references", report)
    best, histogram = (int(references) for references in blocks)
    if splitbox.device == "cpu":
        assert 500 <= best <= 2000
        assert 50 <= histogram <= best / 4
    else:
        assert min(best, histogram) >= 50_000


def test_warnings_of_options_and_of_the_order_of_the_files(splitbox):
    files = [write("many.smi", ["CCCCO"] * 12), write("one.smi", ["CCCCN"])]
    cases = [
        (files, {}),
        (files, {"min-similarity": 0.5}),
        (files[::-1], {}),
        (files[::-1], {"top": 13}),
        (files[::-1], {"column": "smiles"}),
    ]
    steps = [
        {"command": "lingo", "input": given, "output": f"{index}.h5"} | options
        for index, (given, options) in enumerate(cases)
    ]
    Path("steps.yml").write_text(json.dumps(steps))
    order, top, column = splitbox.attempt("run", "steps.yml").stderr.splitlines()
    assert "for the best matches within many.smi, give the files in the other order" in order
    assert "--top 13: many.smi has only 12 molecules" in top
    assert "--column: has no effect" in column
    assert read_all("0.h5")["top/index"].shape == (12, 1)
