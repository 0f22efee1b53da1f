"""The output file: what it records, and that it is complete or absent."""

import fcntl
import os
import re
import resource
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

from harness import HANG_SECONDS, Case, folder_state, random, read

FIELD = random((6, 5, 4), "f4")


@pytest.fixture(autouse=True)
def field(splitbox):
    np.save("a.npy", FIELD)


def test_attributes_and_plain_storage(splitbox):
    with h5py.File("a.h5", "w") as file:
        file["density"] = FIELD
        file["density"].attrs["units"] = "M☉/Mpc³"
    splitbox("fft", "a.h5", "-o", "out.h5", "--real", "--memory=1.5G", ranks=3)
    assert sorted(os.listdir()) == ["a.h5", "a.npy", "out.h5"]

    with h5py.File("out.h5", "r") as file:
        attributes = dict(file.attrs)
        assert list(file) == ["spectrum"]
        assert file["spectrum"].chunks is None
        assert file["spectrum"].attrs["units"].decode() == "M☉/Mpc³"
    assert re.fullmatch(rb"[0-9a-f]{8}-[0-9a-f]{8}", attributes.pop("fingerprint"))
    assert yaml.safe_load(attributes.pop("parameters")) == {
        "command": "fft",
        "input": "a.h5",
        "output": "out.h5",
        "inverse": False,
        "real": True,
        "dims": 3,
        "norm": "backward",
        "precision": "single",
        "transport": splitbox.transport or "auto",
        "overwrite": False,
        "quiet": False,
        "device": splitbox.device,
        "memory": "1536M",
        "host-memory": "auto",
    }
    assert attributes == {
        "format_version": 1,
        "splitbox_version": splitbox("--version").split()[1].encode(),
        "command": b"fft",
        "device": splitbox.device.encode(),
        "ranks": 3,
        "main": b"spectrum",
    }


@pytest.mark.parametrize("name", ["no", "1e3", "a: b #c", "-'é\"\\ [x]\n*", "%s%n", "ufs:x"])
def test_stored_parameters_repeat_the_run_whatever_the_names(splitbox, name):
    os.rename("a.npy", name)
    output = f"{name}.h5"
    splitbox("fft", f"--output={output}", "--inverse", "--real", "--select=1:5", "--", name)
    with h5py.File(output, "r") as file:
        text = file.attrs["parameters"].decode()
    parameters = yaml.safe_load(text)
    assert [parameters[key] for key in ("input", "output", "select")] == [name, output, "1:5"]

    Path("again.yml").write_text(text, "utf-8")
    splitbox("run", "again.yml", "-o", "again.h5")
    assert np.array_equal(read("again.h5"), read(output))
    Case(FIELD[1:5], {"inverse": True, "real": True}).verify("again.h5")


@pytest.mark.parametrize("ranks", [1, 2])
def test_longest_path(splitbox, ranks):
    folder = Path("d" * 111, "e" * 111)
    folder.mkdir(parents=True)
    splitbox.check([Case(FIELD, {"output": f"{folder}/out.h5"})], ranks=ranks)
    assert os.listdir(folder) == ["out.h5"]
    assert "230 bytes" in splitbox.refuses("fft", "a.npy", "-o", folder / "out1.h5", ranks=ranks)


def test_existing_output_is_kept_unless_told(splitbox):
    Path("out.h5").write_text("precious")
    assert "--overwrite" in splitbox.refuses("fft", "a.npy", "-o", "out.h5", ranks=2)
    splitbox("fft", "a.npy", "-o", "out.h5", "--overwrite", ranks=2)
    Case(FIELD).verify("out.h5")


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("a.npy", "a.npy"),
        ("a.npy", "sub/../a.npy"),
        ("symbolic", "a.npy"),
        ("a.npy", "b.partial"),
        ("b.partial", "b"),
        ("c.lock", "c"),
        ("a.npy", "symbolic"),
        ("b.partial", "to b"),
    ],
)
def test_an_input_is_never_replaced(splitbox, source, output):
    os.mkdir("sub")
    os.symlink("a.npy", "symbolic")
    os.symlink("sub/../b", "to b")
    os.link("a.npy", "b.partial")
    os.link("a.npy", "c.lock")
    assert "would replace the input" in splitbox.refuses("fft", source, "-o", output, "--overwrite")


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("missing/out.h5", "No such file"),
        ("a.npy/out.h5", "Not a directory"),
        (".", "is a folder"),
        ("out.NPY", "the output is HDF5"),
        ("out.h5:/modes", "a whole file"),
        ("pipe", "a device or a pipe"),
        ("loop", "cannot be followed"),
        ("astray", "No such file"),
        ("table.h5", "is a link to a.csv, whose ending names another format"),
        ("x" * 250, "too long"),
        (os.fsdecode(b"caf\xe9.h5"), "not UTF-8"),
    ],
)
def test_outputs_that_cannot_be(splitbox, output, cause):
    os.mkfifo("pipe")
    for link, target in {"loop": "loop", "astray": "missing/out.h5", "table.h5": "a.csv"}.items():
        os.symlink(target, link)
    ranks = 2 if output == "pipe" else 1
    assert cause in splitbox.refuses("fft", "a.npy", "-o", output, "--overwrite", ranks=ranks)


FOREIGN = "mrc.gz NRRD tab Xlsx ccp4 fits jpg JPEG m5b n5 h5.gz mat nc txt"


def test_an_ending_of_another_format_is_refused(splitbox):
    for index, ending in enumerate(FOREIGN.split()):
        message = splitbox.refuses(("fft", "convert")[index % 2], "a.npy", "-o", f"x.{ending}")
        assert "names a format that splitbox does not write" in message
        assert all(written in message for written in (".h5", ".npy", ".tif"))


def test_a_name_without_a_known_meaning_gives_hdf5(splitbox):
    os.mkdir("results.csv")
    names = ["x", "x.dat", "x.z0.5", "x.csv.HDF5", "x.cs", "x.", "x.csv .tsv_", "results.csv/x"]
    splitbox.check([Case(FIELD, {"output": name}) for name in names])


def test_overwriting_a_link_replaces_its_target(splitbox):
    os.makedirs("far/deep")
    for name in ("far/old.h5", "far/end.h5", "far/blob"):
        Path(name).write_text("stale")
    links = {
        "plain.h5": "far/old.h5",
        "dangling.h5": str(Path("far/new.h5").resolve()),
        "chain.h5": "short/next.h5",
        "short": "far/deep",
        "far/deep/next.h5": "../end.h5",
        "array.npy": "far/blob",
    }
    for link, target in links.items():
        os.symlink(target, link)
    assert "--overwrite" in splitbox.refuses("fft", "a.npy", "-o", "dangling.h5")
    steps = [{"command": "fft", "input": "a.npy", "output": name} for name in list(links)[:3]]
    Path("twice.yml").write_text(yaml.safe_dump([steps[1], steps[0] | {"output": "far/new.h5"}]))
    assert "of an earlier step too" in splitbox.refuses("run", "twice.yml", "--overwrite")

    copy = {"command": "convert", "input": "far/new.h5", "output": "array.npy"}
    splitbox.run([*steps, copy], ranks=2)
    assert {link: os.readlink(link) for link in links} == links
    assert sorted(os.listdir("far")) == ["blob", "deep", "end.h5", "new.h5", "old.h5"]
    for name in ("old", "new", "end"):
        Case(FIELD).verify(f"far/{name}.h5")
    assert np.array_equal(np.load("far/blob"), read("far/new.h5"))


@pytest.mark.parametrize(
    ("source", "output", "cause"),
    [("../a.npy", "out.h5", "not all ranks see"), ("b.npy", "../out.h5", "not the same array")],
)
def test_ranks_that_do_not_share_a_folder(splitbox, source, output, cause):
    line = ["mpirun"]
    for rows, folder in enumerate(("node1", "node2"), start=4):
        os.mkdir(folder)
        np.save(f"{folder}/b.npy", FIELD[:rows])
        line += ["-n", "1", "-wdir", Path(folder).resolve()]
        line += [*splitbox.command("fft", source, "-o", output), ":"]
    before = folder_state()
    done = subprocess.run(
        line[:-1], env=splitbox.environment, capture_output=True, text=True, timeout=HANG_SECONDS
    )
    assert (done.returncode, folder_state()) == (2, before)
    assert cause in done.stderr


@pytest.mark.parametrize("take", [fcntl.lockf, fcntl.flock])
def test_a_second_writer_is_refused_and_a_dead_one_is_cleared_away(splitbox, take):
    Path("out.h5.partial").write_text("the first job's work")
    with open("out.h5.lock", "w") as lock:
        take(lock, fcntl.LOCK_EX)
        assert "another splitbox" in splitbox.refuses("fft", "a.npy", "-o", "out.h5", ranks=2)
    splitbox("fft", "a.npy", "-o", "out.h5")
    assert sorted(os.listdir()) == ["a.npy", "out.h5"]
    Case(FIELD).verify("out.h5")


@pytest.mark.parametrize("ranks", [1, 3])
def test_output_larger_than_the_disk(splitbox, ranks):
    with h5py.File("huge.h5", "w") as file:
        file.create_dataset("data", (2**37, 1024), "f4", chunks=(1, 1024))
    message = splitbox.refuses("fft", "huge.h5", "-o", "out.h5", "--dims=1", ranks=ranks)
    assert "needs 1.00 PiB, and the disk has" in message


@pytest.mark.parametrize("ranks", [1, 2])
def test_space_that_is_denied_shows_before_the_work(splitbox, ranks):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**28, 2**28))

    with h5py.File("big.h5", "w") as file:
        file.create_dataset("data", (2**16, 1024), "f4")
    arguments = ["fft", "big.h5", "-o", "out.h5", "--dims=1"]
    assert "needs 512 MiB" in splitbox.refuses(*arguments, ranks=ranks, preexec_fn=limit_file_size)


@pytest.mark.parametrize("ranks", [1, 3])
def test_overflow_is_not_written(splitbox, ranks):
    large = np.full((6, 6), 3e38, "f4")
    np.save("large.npy", large)
    assert "overflows" in splitbox.refuses("fft", "large.npy", "-o", "out.h5", ranks=ranks)
    splitbox.check([Case(large, {"precision": "double"})], ranks=ranks)
