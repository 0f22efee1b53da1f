"""Links, raw files and virtual datasets, against NumPy and h5py."""

import os
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from h5py import h5d, h5p, h5s, h5t

from harness import random, read
from images import check_reads, random_selection, refusal, selected

FRAMES = random((3, 8, 8), "u2")


def save(path, array=FRAMES, name="frames", libver=None, **options):
    Path(path).parent.mkdir(exist_ok=True)
    with h5py.File(path, "a", libver=libver) as file:
        file.create_dataset(name, data=array, **options)
    return path


def link(path, target, name="frames"):
    with h5py.File(path, "a") as file:
        file[name] = h5py.ExternalLink(target, "/frames")
    return path


def stack(path, *sources, shape=FRAMES.shape):
    """A virtual dataset of whole sources, one after another."""
    layout = h5py.VirtualLayout((shape[0] * len(sources), *shape[1:]), "u2")
    for i, source in enumerate(sources):
        layout[i * shape[0] : (i + 1) * shape[0]] = h5py.VirtualSource(source, "frames", shape)
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("frames", layout)
    return path


def outside(path, raw, keep=None):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).with_name(raw).write_bytes(bytes(16) + FRAMES.tobytes()[:keep])
    with h5py.File(path, "w") as file:
        file.create_dataset("frames", FRAMES.shape, "u2", external=[(raw, 16, FRAMES.nbytes)])
    return path


def mapped(path, shape, mappings, unlimited=False):
    """A mapping is (start, count, stride, block) here, a file, and the same there or a shape."""

    def space(shape, selection=None):
        limits = (h5s.UNLIMITED, *shape[1:]) if unlimited and selection else shape
        made = h5s.create_simple(shape, limits)
        if selection:
            made.select_hyperslab(*selection)
        return made

    creation = h5p.create(h5p.DATASET_CREATE)
    for here, name, there in mappings:
        source = space(FRAMES.shape, there) if len(there) == 4 else space(there)
        creation.set_virtual(space(shape, here), name.encode(), b"frames", source)
    with h5py.File(path, "w") as file:
        h5d.create(file.id, b"frames", h5t.NATIVE_UINT16, space(shape, mappings[0][0]), creation)
    return path


def by_h5py(path):
    with h5py.File(path, "r") as file:
        return file["frames"][...]


def random_virtual(rng, path):
    """Strided pieces of sources of other types and storage, with holes and an axis more."""
    shape = tuple(rng.integers(4, 14, 3))
    layout, right = h5py.VirtualLayout(shape, "f4"), np.full(shape, -3, "f4")
    for i in range(rng.integers(1, 20)):
        steps = rng.integers(1, 4, 3)
        here = tuple(slice(rng.integers(n), None, s) for n, s in zip(shape, steps))
        counts = np.zeros(shape)[here].shape
        array = random((2, *(2 * np.array(counts) + 1)), rng.choice(["f4", ">i2", "f8"]), i)
        storage = rng.choice(
            [{}, {"chunks": (1, 2, 3, 2), "compression": "gzip"}, {"chunks": True}]
        )
        source = h5py.VirtualSource(save(f"{path}{i}", array, **storage), "frames", array.shape)
        strides = rng.integers(1, 3, 3)
        there = (1, *(slice(1, 1 + n * s, s) for n, s in zip(counts, strides)))
        layout[here], right[here] = source[there], array[there]
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("frames", layout, fillvalue=-3)
    return right


def test_random_virtual_datasets(splitbox):
    rng, cases = np.random.default_rng(1), []
    for index in range(12):
        array = random_virtual(rng, path := f"{index}.h5")
        for slices in (":", random_selection(rng, array.shape), "::2,1::3,::2"):
            cases.append((path, selected(array, slices), {"select": slices, "memory": "4K"}))
    assert check_reads(splitbox, cases, ranks=3) == []


def test_the_modules_of_a_large_detector(splitbox):
    array = random((40, 256, 512), "u2") % 16
    layout = h5py.VirtualLayout(array.shape, "u2")
    for i, half in enumerate(np.split(array, 2, axis=2)):
        save(f"{i}.h5", half, chunks=(3, 256, 256), compression=1)
        layout[..., i * 256 : (i + 1) * 256] = h5py.VirtualSource(f"{i}.h5", "frames", half.shape)
    with h5py.File("all.h5", "w") as file:
        file.create_virtual_dataset("frames", layout).attrs["units"] = "counts"
    check_reads(splitbox, [("all.h5", array)], env={"OMP_NUM_THREADS": "1"})
    assert "units = counts" in splitbox("info", "out0.h5")


def test_mappings_that_are_not_regions_or_have_no_end(splitbox):
    for number in range(4):
        save(f"part{number}%.h5", FRAMES + number, maxshape=(None, 8, 8))
    save("flat.h5", FRAMES.ravel())
    ones, plane, endless = (1, 1, 1), (1, 8, 8), (h5s.UNLIMITED, 1, 1)
    numbered = [(((0, 0, 0), endless, (3, 1, 1), FRAMES.shape), "part%b%%.h5", FRAMES.shape)]
    growing = [
        (((i, 0, 0), endless, (2, 1, 1), plane), f"part{i}%%.h5", ((0, 0, 0), endless, ones, plane))
        for i in range(2)
    ]
    in_turns = [
        (((0, 2 * i, 0), (1, 4, 1), (1, 4, 1), (3, 2, 8)), f"part{i}%%.h5", FRAMES.shape)
        for i in range(2)
    ]
    reshaped = [(((0, 0, 0), ones, ones, FRAMES.shape), "flat.h5", (FRAMES.size,))]
    paths = [
        mapped("numbered.h5", (3, 8, 8), numbered, unlimited=True),
        mapped("growing.h5", (2, 8, 8), growing, unlimited=True),
        mapped("turns.h5", (3, 16, 8), in_turns),
        mapped("reshaped.h5", FRAMES.shape, reshaped),
        stack("nested.h5", "reshaped.h5", "reshaped.h5"),
    ]
    cases = [(path, by_h5py(path)) for path in paths]
    assert [len(array) for _, array in cases] == [12, 6, 3, 3, 6]
    assert check_reads(splitbox, cases, ranks=2) == []

    with h5py.File("part1%.h5", "a") as file:
        file["frames"].resize(1, axis=0)
    assert "source part1%.h5:/frames is 1 x 8 x 8" in refusal(splitbox, "growing.h5")
    os.remove("part1%.h5")
    assert "part1%.h5 is missing" in refusal(splitbox, "turns.h5")
    (warning,) = check_reads(splitbox, [("numbered.h5", FRAMES)])
    assert "ends early, at its source part1%.h5" in warning


def test_more_sources_than_can_be_open_at_once(splitbox):
    names = [save(f"scan/{i}.h5", FRAMES[:1] + i) for i in range(300)]
    stack("all.h5", *names, shape=(1, 8, 8))
    stack("nested.h5", "all.h5", shape=(300, 8, 8))
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))}
    right = FRAMES[:1] + np.arange(300, dtype="u2")[:, None, None]
    (warning,) = check_reads(splitbox, [("all.h5", right, {"host-memory": "4M"})], **few)
    assert "to list its sources, which is more than --host-memory" in warning
    assert "302 files open at once" in splitbox.refuses("convert", "nested.h5", "-o", "a.h5", **few)


def test_a_source_that_a_writer_has_open(splitbox):
    stack("nested.h5", stack("whole.h5", save("part.h5")))
    with h5py.File("part.h5", "a"):
        check_reads(splitbox, [("whole.h5", FRAMES), ("nested.h5", FRAMES)], ranks=2)
    stack("strict.h5", save("new.h5", libver=("v110", "v110")))
    with h5py.File("new.h5", "a", libver=("v110", "v110")):
        assert "new.h5:/frames is still being written" in refusal(splitbox, "strict.h5")


def test_raw_files_are_found_beside_their_holder(splitbox):
    outside("day/a.h5", "a.raw")
    Path("a.raw").write_bytes(bytes(1000))
    save("day/b.h5", external=[("b.raw", 0, 100), ("day/c.raw", 0, h5py.h5f.UNLIMITED)])
    paths = ["day/a.h5", "day/b.h5", link("link.h5", "day/a.h5"), stack("virtual.h5", "day/a.h5")]
    assert check_reads(splitbox, [(path, FRAMES) for path in paths], ranks=2) == []


def test_a_source_beside_a_symbolic_link(splitbox):
    save("day/a.h5")
    os.symlink(stack("day/all.h5", "a.h5"), "all.h5")
    assert check_reads(splitbox, [("all.h5", FRAMES)]) == []
    save("a.h5", FRAMES + 1)
    (warning,) = check_reads(splitbox, [("all.h5", FRAMES + 1)])
    assert "is reached through a symbolic link, and reads a.h5 in place of " in warning


def renamed_dataset():
    return save("b.h5", name="other")


def circle():
    return stack("b.h5", stack("c.h5", "b.h5"))


ABSENT = {
    "source b.h5 is missing": lambda: "b.h5",
    "b.h5:/frames is missing": renamed_dataset,
    "b.h5:/frames is a link that leads nowhere: c.h5 is missing": lambda: link("b.h5", "c.h5"),
    "leads nowhere: c.h5 has no /frames": lambda: link("b.h5", save("c.h5", name="other")),
    "b.h5:/frames is 2 x 8 x 8, which is not": lambda: save("b.h5", FRAMES[:2]),
    "b.h5:/frames is damaged, cut short": lambda: os.truncate(save("b.h5"), 1000),
    "filter 32000 (lzf), which this HDF5 lacks": lambda: save("b.h5", compression="lzf"),
    "b.h5:/frames is a virtual dataset, and its source c.h5 is": lambda: stack("b.h5", "c.h5"),
    "b.raw, which is cut short: it needs 84 B more": lambda: outside("b.h5", "b.raw", 300),
    "b.raw, which is missing": lambda: (outside("b.h5", "b.raw"), os.remove("b.raw")),
    "is made from itself": circle,
}


@pytest.mark.parametrize("cause", ABSENT)
def test_a_source_that_cannot_be_read(splitbox, cause):
    ABSENT[cause]()
    message = refusal(splitbox, stack("all.h5", save("a.h5"), "b.h5"))
    assert message.startswith("splitbox: all.h5:/frames: is a virtual dataset")
    assert cause in message


def test_the_part_that_is_there_can_be_selected(splitbox):
    stack("half.h5", save("a.h5"), "lost.h5")
    outside("short.h5", "short.raw", 300)
    stack("nested.h5", "half.h5", shape=(6, 8, 8))
    cases = [(path, FRAMES[::-1], {"select": "2::-1"}) for path in ("half.h5", "nested.h5")]
    assert "lost.h5 is missing" in refusal(splitbox, "nested.h5", "--select=:4")
    check_reads(splitbox, [*cases, ("short.h5", FRAMES[:2], {"select": ":2"})], ranks=2)
    assert "lost.h5 is missing" in refusal(splitbox, "half.h5", "--select=::-5", ranks=3)
    assert "short.raw, which is cut short" in refusal(splitbox, "short.h5", "--select=2,0")


def test_elements_that_nobody_has_written(splitbox):
    right = np.concatenate([FRAMES, 0 * FRAMES])
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("chunks", right.shape, "u2", chunks=(1, 8, 4))[:3] = FRAMES
        file.create_dataset("meant", right.shape, "u2", chunks=(1, 8, 4), fillvalue=0)[:3] = FRAMES
        file.create_dataset("nothing", FRAMES.shape, "u2")
    start = ((0, 0, 0), (1, 1, 1), (1, 1, 1), FRAMES.shape)
    mapped("b.h5", right.shape, [(start, save("part.h5"), FRAMES.shape)])
    cases = [("a.h5:/chunks", right), ("a.h5:/meant", right), ("a.h5:/nothing", right[3:])]
    assert check_reads(splitbox, [*cases, ("b.h5", right)]) == [
        "a.h5:/chunks: 6 of its 12 chunks were never written, and they are read as 0",
        "a.h5:/nothing: 192 of its 192 elements were never written, and they are read as 0",
        "b.h5:/frames: 192 of its 384 elements have no source, and they are read as 0",
    ]


def test_links_count_as_datasets(splitbox):
    save("master.h5", name="dark")
    link(link("master.h5", save("frames.h5"), "data"), "lost.h5", "lost")
    assert "/dark, /data, /lost" in splitbox.refuses("fft", "master.h5", "-o", "out.h5")
    assert "leads nowhere" in splitbox.refuses("fft", "master.h5:/lost", "-o", "out.h5")
    assert "/data: 3 x 8 x 8 uint16" in splitbox("info", "master.h5")


def test_every_file_behind_an_input_is_an_input(splitbox):
    outside("end.h5", "raw.h5")
    stack("top.h5", stack("middle.h5", link("first.h5", link("second.h5", "end.h5"))))
    line = ["convert", link("input.h5", "top.h5"), "--resume", "-o"]
    splitbox(*line, "out.h5")
    np.testing.assert_array_equal(read("out.h5"), FRAMES)
    assert "done already" in splitbox(*line, "out.h5")
    for name in ("top.h5", "middle.h5", "first.h5", "second.h5", "end.h5", "raw.h5"):
        assert f"{name}: would replace the input" in splitbox.refuses(*line, name, "--overwrite")
        before = os.stat(name)
        os.utime(name, (1, 1))
        assert "an input that has changed" in splitbox.refuses(*line, "out.h5")
        os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_the_fields_behind_initial_conditions_are_inputs(splitbox):
    names = ["hires_density", "lowres_vx", "lowres_vy", "lowres_vz"]
    for name in names:
        link("ics.h5", save(f"{name}.h5", np.zeros((4, 4, 4), "f4")), name)
    line = ["perturb", "ics.h5", "--redshift=9", "--overwrite", "-o", "lowres_vy.h5"]
    assert "would replace the input" in splitbox.refuses(*line)


def test_a_format_that_is_too_new(splitbox):
    save("a.h5", libver=("v110", "v110"), compression="gzip")
    save("b.h5", libver="earliest")
    # A layout message: its version, that it is contiguous, and the address of the elements.
    with h5py.File("b.h5", "r") as file:
        layout = b"\3\1" + file["frames"].id.get_offset().to_bytes(8, "little")
    Path("b.h5").write_bytes(Path("b.h5").read_bytes().replace(layout, b"\x63" + layout[1:]))
    for source in ("b.h5", "b.h5:/frames", stack("all.h5", "a.h5", "b.h5"), link("c.h5", "b.h5")):
        message = refusal(splitbox, source)
        assert "is in a newer format than this HDF5" in message
        assert "damaged" not in message
