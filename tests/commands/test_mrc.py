"""MRC files in both directions, against mrcfile."""

import gzip
import io
import struct
from pathlib import Path

import numpy as np
import pytest

from geometry import converting, geometry, save_dataset, sized, warnings_of
from harness import random, read

mrcfile = pytest.importorskip("mrcfile")

VOLUME = random((5, 6, 7), "f4")
A = "angstrom"


def save(path, array, size=(1.5, 2, 3), extended=None, **fields):
    with mrcfile.new(path, array, compression="gzip" if path.endswith("gz") else None) as file:
        if fields.get("ispg") == 0 and "mz" not in fields:
            file.set_image_stack()
        file.voxel_size = size
        if extended:
            file.set_extended_header(np.zeros(extended, "V1"))
        for name, value in fields.items():
            file.header[name] = value
    return path


def patched(path, offset, layout, *values):
    content = bytearray(Path(path).read_bytes())
    struct.pack_into(layout, content, offset, *values)
    Path(path).write_bytes(content)
    return path


def test_every_mode_byte_order_and_kind_of_stack(splitbox):
    names = [
        save(f"{code}{index}.mrc", random((3, 4, 5), order + code), extended=13 * index)
        for code in ("i1", "i2", "u2", "f2", "f4", "c8")
        for index, order in enumerate("<>")
    ]
    kinds = {
        save("volume.map.gz", VOLUME): sized("zyx", [3, 2, 1.5], A),
        save("image.mrc", VOLUME[0]): sized("yx", [2, 1.5], A),
        save("flat", VOLUME[:1]): sized("zyx", [3, 2, 1.5], A),
        save("images.mrc", VOLUME, ispg=0): sized("qyx", [2, 1.5], A),
        save("relion.mrcs", VOLUME, ispg=0, mz=5): sized("qyx", [2, 1.5], A),
        save("imod.rec", VOLUME, ispg=0, mz=5): sized("zyx", [3, 2, 1.5], A),
        save("volumes.mrc", random((2, 3, 4, 5), "i2")): sized("qzyx", [3, 2, 1.5], A),
        save("sizeless.mrc", VOLUME, size=0): sized("zyx"),
    }
    steps = converting([*names, *kinds])
    assert warnings_of(splitbox, steps, ranks=3) == ""
    for step in steps:
        right, found = mrcfile.read(step["input"]), read(step["output"])
        assert found.dtype == right.dtype.newbyteorder("="), step
        np.testing.assert_array_equal(found, right, strict=right.dtype.isnative)
    assert {step["input"]: geometry(step["output"]) for step in steps[len(names) :]} == kinds
    assert "MRC, 5 x 6 x 7 float32\n  axes zyx, voxel size 3 x 2 x 1.5 angstrom" in splitbox(
        "info", "volume.map.gz"
    )


def test_old_and_odd_files_are_read_with_a_warning(splitbox):
    bytes_, shorts = random((5, 6, 7), "u1"), random((5, 6, 7), "u2")
    signed = bytes_.view("i1")
    imod = patched(save("imod.mrc", signed, nversion=0), 152, "<ii", 1146047817, 0)
    old = patched(save("old.mrc", VOLUME.astype(">f4")), 208, "8x")
    Path(save("long.mrc", VOLUME)).write_bytes(Path("long.mrc").read_bytes() + bytes(40))
    cases = {
        imod: (bytes_, "flag from IMOD"),
        save("range.mrc", signed, nversion=0, dmin=0, dmax=255): (bytes_, "range of values"),
        save("mute.mrc", signed, nversion=0, dmin=0, dmax=0): (signed, "does not say whether"),
        save("fei.mrc", shorts.view("i2"), dmax=60000): (shorts.view("i2"), "may be unsigned"),
        old: (VOLUME, "lacks the word MAP"),
        "long.mrc": (VOLUME, "40 B longer"),
        save("slant.map", VOLUME, cellb=(90, 110, 90)): (VOLUME, "not rectangular"),
        save("turned.map", VOLUME, mapc=2, mapr=3, maps=1): (VOLUME, "with the axes xzy"),
    }
    steps = converting(cases)
    warnings = warnings_of(splitbox, steps).splitlines()
    assert len(warnings) == len(cases)
    for step, warning, (right, words) in zip(steps, warnings, cases.values()):
        assert step["input"] in warning
        assert words in warning
        np.testing.assert_array_equal(read(step["output"]), right, strict=True)
    assert geometry(steps[-1]["output"]) == sized("xzy", [1.5, 3, 2], A)


def test_damaged_files_are_refused(splitbox):
    whole = Path(save("whole.mrc", VOLUME)).read_bytes()
    Path("short.mrc").write_bytes(whole[:-1])
    Path("head.mrc").write_bytes(whole[:600])
    Path("short.mrc.gz").write_bytes(gzip.compress(whole[:-1]))
    for name, message in {
        "short.mrc": "cut short",
        "short.mrc.gz": "cut short",
        "head.mrc": "header is damaged or cut short",
        save("rgb.mrc", VOLUME, mode=16): "mode 16",
        save("huge.mrc", VOLUME, nx=2**31 - 1, ny=2**31 - 1, nz=2**31 - 1): "cut short",
        save("negative.mrc", VOLUME, nsymbt=-1): "header is damaged",
        save("uneven.mrc", VOLUME, ispg=401, mz=2): "stack of volumes of 2 sections",
    }.items():
        assert message in splitbox.refuses("convert", name, "-o", "out.h5")


@pytest.mark.parametrize("ranks", [1, 4])
def test_what_is_written_is_valid(splitbox, ranks):
    wider = {"bool": "u2", "uint8": "u2"}
    arrays = [random((3, 40, 50), code) for code in ("?", "u1", "i1", "i2", "u2", "f2", "c8")]
    arrays += [VOLUME[0], VOLUME[:1], random((2, 3, 4, 5), "f4"), random((5, 300, 400), "f4") + 3]
    arrays += [np.full((4, 9, 7), 0.1, "f4"), np.where(VOLUME > 1, np.float32("nan"), VOLUME)]
    steps = converting([save_dataset(f"{i}.h5", array) for i, array in enumerate(arrays)], "mrc")
    splitbox.run(steps, ranks=ranks)
    for step, array in zip(steps, arrays):
        complaints = io.StringIO()
        assert mrcfile.validate(step["output"], complaints), complaints.getvalue()
        right = array.astype(wider.get(array.dtype.name, array.dtype))
        np.testing.assert_array_equal(mrcfile.read(step["output"]), right, strict=True)
    with mrcfile.open("out10.mrc") as file:
        found = [file.header[name] for name in ("dmin", "dmax", "dmean", "rms")]
        wide = file.data.astype("f8")
    np.testing.assert_allclose(found, [wide.min(), wide.max(), wide.mean(), wide.std()], rtol=1e-6)


def test_sizes_stacks_and_origins_are_written(splitbox):
    save_dataset("a.h5", VOLUME, axes="zyx", voxel_size=[3, 2, 1], voxel_unit="nm")
    save_dataset("film.h5", VOLUME, axes="tyx", voxel_size=[2, 1], voxel_unit="A")
    save("placed.mrc", VOLUME, origin=(10, 20, 30))
    save("started.mrc", VOLUME, nxstart=-2, nystart=1, nzstart=4)
    cases = [
        ("a.h5", "a.MRC", (10, 20, 60), 1, (0, 0, 0)),
        ("a.h5", "a.mrcs", (10, 20, 60), 0, (0, 0, 0)),
        ("film.h5", "film.mrc", (1, 2, 0), 0, (0, 0, 0)),
        ("placed.mrc", "placed2.mrc", (1.5, 2, 6), 1, (13, 20, 33)),
        ("started.mrc", "started2.mrc", (1.5, 2, 6), 1, (0, 2, 15)),
    ]
    steps = [{"command": "convert", "input": case[0], "output": case[1]} for case in cases]
    steps.append({"command": "sobel", "input": "a.h5", "output": "edges.map"})
    steps += [{"command": "convert", "input": "a.h5", "output": f"a.{e}"} for e in ("map", "rec")]
    splitbox.run([step | {"select": "1::2,:,2:"} for step in steps])
    for _, name, size, group, origin in cases:
        with mrcfile.open(name) as file:
            assert file.voxel_size.item() == pytest.approx(size), name
            assert (file.header.ispg, file.header.origin.item()) == (group, origin), name
    assert [read(name).shape for name in ("edges.map", "a.map", "a.rec")] == [(2, 6, 5)] * 3
