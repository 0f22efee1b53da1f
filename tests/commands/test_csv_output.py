"""Tables as CSV and TSV, against pandas and Python's own numbers."""

import csv
from pathlib import Path

import h5py
import numpy as np
import pytest

from geometry import converting, warnings_of
from harness import random, read, read_all

pd = pytest.importorskip("pandas")
# Older versions of pandas read exactly only with this argument.
pytestmark = pytest.mark.filterwarnings("ignore:The 'float_precision' argument")

NAMES = ["=1+2", "+x", "-x", "@x", "\tx", "\rx", " =x", 'a "b", c', "a\nb", "a;b", "#x", "", "é"]
GUARDED = [f"'{name}" for name in NAMES[:7]] + NAMES[7:]


def table(path):
    separator = "\t" if path.lower().endswith("tsv") else ","
    return pd.read_csv(path, sep=separator, float_precision="round_trip")


def step(command, source, output, **options):
    given = {key.replace("_", "-"): value for key, value in options.items()}
    return {"command": command, "input": source, "output": output} | given


def assert_holds(path, **columns):
    found = table(path)
    assert list(found) == list(columns), path
    for name, right in columns.items():
        right = np.ravel(right)
        values = found[name].to_numpy()
        np.testing.assert_array_equal(values.astype(right.dtype), right, f"{path} {name}")


def edge_cases(dtype):
    """Random bit patterns, and all powers of two and of ten with their neighbours."""
    info = np.finfo(dtype)
    twos = np.ldexp(dtype(1), np.arange(info.minexp - info.nmant, info.maxexp))
    with np.errstate(over="ignore"):
        tens = np.array([float(f"1e{power}") for power in range(-323, 309)]).astype(dtype)
    exact = np.concatenate([twos, tens, np.arange(300, dtype=dtype) * info.smallest_subnormal])
    bits = random(60_000, f"u{info.bits // 8}").view(dtype)
    near = [np.nextafter(exact, dtype(limit)) for limit in (0, np.inf)]
    return np.concatenate([bits, exact, -exact, *near, np.array([np.nan, info.max], dtype)])


def test_numbers_are_shortest_and_exact(splitbox):
    doubles, floats = edge_cases(np.float64), edge_cases(np.float32)
    # From its shortest form, this float alone would change on its way through a double.
    awkward = np.array([0x15AE43FD, 0x95AE43FD], "u4").view("f4")
    arrays = [
        doubles,
        floats,
        awkward,
        np.array([-(2**63), 2**63 - 1]),
        np.array([2**64 - 1, 0], "u8"),
    ]
    arrays += [random((7, 3), code) for code in ("?", "i1", ">u2", "i4", "u4", "i8", "u8", "f2")]
    for index, array in enumerate(arrays):
        np.save(f"{index}.npy", array)
    steps = converting([f"{index}.npy" for index in range(len(arrays))], "csv")
    splitbox.run(steps, env={"LC_ALL": "de_DE.UTF-8"})

    for index, array in enumerate(arrays):
        found = table(f"out{index}.csv").to_numpy()
        assert (found.dtype.kind == "f") == (array.dtype.kind == "f")
        np.testing.assert_array_equal(found.astype(array.dtype).reshape(array.shape), array)
    lines = [Path(f"out{index}.csv").read_text().replace("NaN", "nan").split() for index in (0, 1)]
    assert lines[0] == ["data", *map(repr, doubles.tolist())]
    assert lines[1] == ["data", *(repr(float(str(value))) for value in floats)]


def test_plain_arrays(splitbox):
    cube, waves = random((3, 50, 4), "f8"), random((5, 2), "c8")
    np.save("cube.npy", np.asfortranarray(cube))
    np.save("waves.npy", waves)
    pd.DataFrame({"k (1/Mpc)": [0.5, 2], "=P, all": [-1.5, 3]}, ["a", "b"]).to_csv("named.csv")
    splitbox.run(
        [
            step("convert", "cube.npy", "a.csv", select="1"),
            step("convert", "cube.npy", "b.TSV", select=":2,::-7,0", axes="1,0"),
            step("convert", "cube.npy", "c.csv", select="0,:,0", dtype="int8"),
            step("convert", "cube.npy", "d.csv", select="0,0,0"),
            step("convert", "waves.npy", "e.csv", select=":,1"),
            step("convert", "named.csv", "f.tsv"),
            *converting(["a.csv", "b.TSV", "f.tsv"]),
        ],
        ranks=2,
    )
    assert_holds("a.csv", **{f"data_{i}": cube[1, :, i] for i in range(4)})
    assert_holds("b.TSV", data_0=cube[0, ::-7, 0], data_1=cube[1, ::-7, 0])
    assert table("c.csv")["data"].tolist() == np.rint(cube[0, :, 0]).tolist()
    assert_holds("d.csv", data=cube[0, 0, 0])
    assert_holds("e.csv", data_real=waves[:, 1].real, data_imag=waves[:, 1].imag)
    assert_holds("f.tsv", **{"k (1/Mpc)": [0.5, 2], "'=P, all": [-1.5, 3]})
    for index, right in enumerate([cube[1], cube[:2, ::-7, 0].T, [[0.5, -1.5], [2, 3]]]):
        np.testing.assert_array_equal(read(f"out{index}.h5"), right)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 5])
def test_a_group_in_many_blocks_gives_the_same_bytes(splitbox, ranks):
    rows = 20_011
    ids, place = random(rows, "i8"), random((rows, 2), "f8")
    names = [f"name{i}" + "x" * (i % 40) for i in range(rows)]
    with h5py.File("in.h5", "w") as file:
        file["t/id"], file["t/name"] = ids, np.array(names, "S")
        file.create_dataset("t/place", data=place, chunks=(999, 1), compression="gzip")
    splitbox("convert", "in.h5", "-o", "out.csv", "--host-memory=2M", ranks=ranks)
    lines = [f"{i},{n},{a!r},{b!r}\n" for i, n, (a, b) in zip(ids, names, place.tolist())]
    assert Path("out.csv").read_text() == "id,name,place_0,place_1\n" + "".join(lines)


def test_texts_stay_texts(splitbox):
    with h5py.File("in.h5", "w") as file:
        file["t/=sum"] = -np.arange(len(NAMES)) - 0.5
        file["t/fixed"] = np.array([name.encode() for name in NAMES])
        file["t/free, too"] = np.array(NAMES, h5py.string_dtype())
        file["t/scalar"] = 1
        file["none/a"], file["none/b"] = np.zeros(0), np.zeros((0, 2))
    steps = [step("convert", "in.h5:/t/", f"out.{ending}") for ending in ("csv", "tsv")]
    warnings = warnings_of(splitbox, [*steps, step("convert", "in.h5:none", "none.csv")])
    assert "left out: /t/scalar" in str(warnings)
    right = [["'=sum", "fixed", "free, too"]]
    right += [[str(-i - 0.5), name, name] for i, name in enumerate(GUARDED)]
    for ending, separator in (("csv", ","), ("tsv", "\t")):
        with open(f"out.{ending}", newline="", encoding="utf-8") as file:
            assert list(csv.reader(file, delimiter=separator, strict=True)) == right
        assert table(f"out.{ending}")["fixed"].fillna("").tolist() == GUARDED
    assert Path("none.csv").read_text() == "a,b_0,b_1\n"


def test_the_tables_of_commands_from_hdf5_zarr_and_memory(splitbox):
    ndimage = pytest.importorskip("scipy.ndimage")
    image = ndimage.gaussian_filter(random((96, 96), "f4"), 1.5)
    np.save("stack.npy", [np.roll(image, i, 1) for i in range(3)])
    np.save("box.npy", random((12, 12, 12), "f4"))
    np.save("steps.npy", np.arange(12)[:, None, None] > random((12, 12), "u1") % 3 + 4)
    names = np.array(["=a", "b,c", "d", "e", "f"])
    smiles = ["CCCCCCO", "CCCCCCN", "c1ccccc1O", "BrC(Br)Br", "c1ccccc1N"]
    pd.DataFrame({"smiles": smiles, "id": names}).to_csv("m.csv", index=False)
    names = np.array(["'=a", *names[1:]])
    makers = {
        "power": ("box.npy", {}, [""]),
        "watershed": ("stack.npy", {}, ["", ":/count"]),
        "switchtime": ("steps.npy", {"avalanches": True}, [""]),
        "dic": ("stack.npy", {"subset": 21, "step": 25}, ["", ":/subsets", ":/coefficients"]),
        "lingo": (
            "m.csv",
            {"top": 2, "min_similarity": 0.2, "histogram": True, "name_column": "id"},
            ["", ":/neighbours"],
        ),
    }
    steps, outputs = [], []
    for command, (source, options, parts) in makers.items():
        for kind, more in (("h5", {}), ("zarr", {}), ("held.h5", {"temporary": True})):
            steps.append(step(command, source, f"{command}.{kind}", **options, **more))
            for index, part in enumerate(parts):
                steps.append(
                    step("convert", f"{command}.{kind}{part}", f"{command}{index}.{kind}.csv")
                )
        outputs += [f"{command}{index}" for index in range(len(parts))]
    steps.append(step("convert", "dic.h5:/subsets", "frame.csv", select="1"))
    splitbox.run(steps, "--dry-run")
    splitbox.run(steps, ranks=3)
    for name in outputs:
        texts = {Path(f"{name}.{kind}.csv").read_bytes() for kind in ("h5", "zarr", "held.h5")}
        assert len(texts) == 1, name

    def of(command, group, columns):
        found = read_all(f"{command}.h5")
        return {name: found[group + name] for name in columns.split()}

    assert_holds("power0.h5.csv", **of("power", "", "k power modes"))
    assert_holds(
        "watershed0.h5.csv", **of("watershed", "regions/", "frame label area y x y0 x0 y1 x1")
    )
    assert_holds("watershed1.h5.csv", **of("watershed", "", "count"))
    assert_holds(
        "switchtime0.h5.csv", **of("switchtime", "avalanches/", "frame area y x touches_edge")
    )

    dic = read_all("dic.h5")
    motions = dict(zip("xy", dic["coefficients"].T))
    assert_holds("dic2.h5.csv", **motions)
    assert_holds(
        "dic0.h5.csv",
        frame=range(3),
        **{f"coefficients_{name}": values for name, values in motions.items()},
        rotation=dic["rotation"],
        **dict(zip(["strain_xx", "strain_yy", "strain_xy"], dic["strain"].T)),
        **of("dic", "", "zncc converged"),
    )
    places = np.meshgrid(range(3), dic["subsets/y"], dic["subsets/x"], indexing="ij")
    assert places[0].shape == (3, 3, 3)
    subsets = dict(zip(["frame", "y", "x"], places)) | of("dic", "subsets/", "u v exx eyy exy zncc")
    assert_holds("dic1.h5.csv", **subsets)
    assert_holds("frame.csv", **{name: values[1] for name, values in subsets.items()})

    lingo = read_all("lingo.h5")
    for path, group, owners, more in [
        ("lingo0.h5.csv", "top", np.repeat(range(5), 2), {"rank": [0, 1] * 5}),
        (
            "lingo1.h5.csv",
            "neighbours",
            np.repeat(range(5), np.diff(lingo["neighbours/offset"])),
            {},
        ),
    ]:
        index = lingo[f"{group}/index"]
        assert_holds(
            path,
            reference=owners,
            reference_name=names[owners],
            **more,
            index=index,
            query_name=names[index],
            similarity=lingo[f"{group}/similarity"],
        )


def save_neighbours(offsets, index, names):
    with h5py.File("in.h5", "w") as file:
        file.attrs.update(main="neighbours/index", splitbox_version="0")
        file["neighbours/offset"], file["neighbours/index"] = offsets, index
        file["query_names"] = np.array(names, "S")


def test_names_and_offsets_that_do_not_fit_in_memory(splitbox):
    rng = np.random.default_rng(1)
    counts = rng.poisson(0.1, 100_000)
    names = np.char.add("molecule", np.arange(50_000).astype(str))
    index = rng.integers(len(names), size=counts.sum())
    save_neighbours(np.cumsum([0, *counts]), index, names)
    splitbox("convert", "in.h5", "-o", "out.csv", "--host-memory=1M", ranks=2)
    owners = np.repeat(range(len(counts)), counts)
    assert_holds("out.csv", reference=owners, index=index, query_name=names[index])


def test_refusals_name_what_would_work(splitbox):
    np.save("cube.npy", np.ones((2, 3, 4)))
    np.save("wide.npy", np.ones((1, 2**20 + 1), "u1"))
    with h5py.File("x.h5", "w") as file:
        file["a/p"], file["a/q"], file["b/p"], file["b/q"] = [1, 2], [3, 4], [1, 2], [1, 2, 3]
    for arguments, message in [
        (["cube.npy"], "at most two axes; take a part with --select"),
        (["wide.npy"], "--axes 1,0 makes them rows"),
        (["x.h5"], "name one of x.h5:/a, x.h5:/b/p, x.h5:/b/q"),
        (["x.h5:/b"], "/b/p is 2 and /b/q is 3"),
        (["x.h5:/c"], "no such dataset"),
        (["x.h5:/a", "--dtype=int8"], "is a table; name one of its datasets"),
        (["x.h5:/a", "--select=::-1"], "only one range"),
        (["cube.npy", "--phase=cube.npy"], "--phase is not for CSV"),
    ]:
        assert message in splitbox.refuses("convert", *arguments, "-o", "out.csv")
    for offsets, index, message in [
        ([1, 2], [0, 0], "does not rise from 0"),
        ([0, 2, 1, 3], [0, 0, 0], "does not rise from 0"),
        ([0, 1], [0, 0], "does not rise from 0"),
        ([0, 2], [0, 1], "points to item 1"),
    ]:
        save_neighbours(offsets, index, ["a"])
        assert message in splitbox.refuses("convert", "in.h5", "-o", "out.csv", ranks=2)


def test_the_units_of_a_spectrum_are_not_lost_in_silence(splitbox):
    splitbox("ics", "--hires-dim=64", "--box-len=400", "-o", "big.h5")
    splitbox("power", "big.h5:/hires_density", "-o", "power.h5")
    summary = splitbox("convert", "power.h5", "-o", "power.csv")
    assert "units: k in 1/Mpc; power in Mpc^3\n" in summary
    line = "ics", "--hires-dim=8", "--box-len=100", "--power-spectrum=power.csv", "--dry-run"
    for units, is_doubtful in ([], True), (["--power-units=mpc"], False):
        warnings = splitbox.attempt(*line, *units, "-o", "small.h5").stderr
        assert ("give --power-units" in warnings) == is_doubtful


def test_a_summary_has_one_line_for_a_table(splitbox):
    np.save("in.npy", np.indices((3, 4, 5)).prod(axis=0) % 2)
    label = {"command": "label", "input": "in.npy", "output": "a.h5", "dims": 3}
    summaries = splitbox.run([label, {"command": "convert", "input": "a.h5", "output": "a.csv"}])
    assert summaries.count("a.h5:/regions, a table of 4 rows and 12 columns\n") == 2
    assert "units: area in px^3; z, y, x, z0, y0, x0, z1, y1, x1 in px\n" in summaries
    assert "/regions/" not in summaries
