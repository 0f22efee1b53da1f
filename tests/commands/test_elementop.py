"""elementop against NumPy."""

from pathlib import Path

import numpy as np
import pytest

from harness import RANKS, assert_close, random


def verify(found, field, options):
    right = field.astype("f8") @ options["matrix"].T
    right = right * np.asarray(options.get("element-scale", 1))[..., None]
    precision = "double" if field.dtype == "f8" else "single"
    assert found["result"].dtype == {"single": "f4", "double": "f8"}[precision]
    assert_close(found["result"], right, precision, (field.shape, options["matrix"].shape))


@pytest.mark.parametrize(("ranks", "memory"), [(1, "auto"), *((ranks, "300K") for ranks in RANKS)])
def test_random_sizes(splitbox, ranks, memory):
    rng = np.random.default_rng([ranks, len(memory)])
    sizes = [1, 2, 10, 12, 13, 20, 32, 35, 47, 48, 49, 56, 97, 130]
    cases = [(random((5,), "f4"), {"matrix": random((3, 5), "f8")})]
    cases += [
        (random((items, 2), "f4"), {"matrix": random((3, 2), "f8")}) for items in (65536, 65537)
    ]
    cases += [
        (random((300, n), t), {"matrix": random((n, n), "f8")}) for n in (35, 49) for t in "fd"
    ]
    for seed in range(36):
        outputs, inputs = rng.choice(sizes, 2)
        leading = (*rng.integers(2, 5, seed % 3), rng.choice([2, 63, 129, 700]))
        options = {"matrix": random((outputs, inputs), "f8", seed)}
        if seed % 4:
            options["element-scale"] = random(leading[rng.choice([0, -1]) :], "f4", seed)
        cases.append((random((*leading, inputs), rng.choice(["f4", "f8", "i4"]), seed), options))
    for case, found in zip(
        cases, splitbox.each("elementop", cases, f"--memory={memory}", ranks=ranks)
    ):
        verify(found, *case)


def test_every_bit_of_a_float_counts(splitbox):
    field = random((300, 35), "f4")
    (found,) = splitbox.each("elementop", [(field, {"matrix": np.eye(35)[::-1]})])
    np.testing.assert_array_equal(found["result"], field[:, ::-1])


def test_text_tables_a_selection_and_nan(splitbox):
    Path("a.csv").write_text("# mass matrix\n2, 1\n1, 2\n0, -1.5\n")
    Path("s.txt").write_text("jacobian\n1\n2\n3\n")
    field = random((2, 3, 2), "f8")
    field[0, 1, 0] = np.nan
    cases = [(field, {"matrix": "a.csv", "element-scale": "s.txt"})]
    cases += [(field, {"matrix": "a.csv", "element-scale": "s.txt", "select": ":,::-2"})]
    whole, part = splitbox.each("elementop", cases)
    right = field @ np.array([[2, 1], [1, 2], [0, -1.5]]).T * [[1], [2], [3]]
    np.testing.assert_allclose(whole["result"], right, 1e-13)
    np.testing.assert_allclose(part["result"], right[:, ::-2], 1e-13)


def test_a_row_that_may_be_a_header_gets_a_warning(splitbox):
    Path("a.csv").write_text("0,1\n1.5,2.5\n3.5,4.5\n")
    np.save("a.npy", np.ones((3, 2)))
    assert (
        "if it is a header"
        in splitbox.attempt("elementop", "a.npy", "--matrix=a.csv", "-oout.h5").stderr
    )


REFUSALS = {
    "a.npy --matrix excel.csv": "line 1: '#N/A' is not a finite number",
    "a.npy": "needs --matrix",
    "a.npy --matrix wrong.npy": "is 5 x 4, and must have a column for each of the 5 values",
    "a.npy --matrix a.npy": "a.npy is 2 x 7 x 5, and must have",
    "a.npy --matrix nan.npy": "nan.npy: has a NaN",
    "a.npy --matrix m.npy --element-scale m.npy": "needs one value for each of the 7 elements",
    "complex.npy --matrix m.npy": "needs real numbers",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_refusals(splitbox, line):
    arrays = {"a": (2, 7, 5), "m": (4, 5), "wrong": (5, 4)}
    for name, shape in arrays.items():
        np.save(name, random(shape, "f4"))
    Path("excel.csv").write_text("#N/A,2,3,4,5\n1,2,3,4,5\n")
    np.save("nan", np.full((5, 5), np.nan))
    np.save("complex", random((7, 5), "c8"))
    assert REFUSALS[line] in splitbox.refuses("elementop", *line.split(), "-o", "out.h5")
