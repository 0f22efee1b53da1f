"""Outputs, locks and saved progress on a file system that several nodes share: see nfs_model.c."""

import fcntl
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from harness import ROOT, folder_state, random
from interrupt import assert_same, held, leftovers
from workloads import step

STACK = random((600, 30, 34), "f4")
TAKEN_OVER = "has been removed, or taken over by another job"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    library = tmp_path_factory.mktemp("nfs") / "nfs_model.so"
    build = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library]
    subprocess.run([*build, ROOT / "tests" / "nfs_model.c", "-ldl"], check=True)
    return {
        "LD_PRELOAD": str(library),
        "OMPI_MCA_fs_ufs_lock_algorithm": "2",  # What Open MPI chooses on NFS.
        "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
    }


@pytest.fixture(autouse=True)
def stack(splitbox):
    np.save("stack.npy", STACK)


def test_tables_and_saved_progress_are_whole(splitbox, model):
    steps = [step(splitbox, "watershed")]
    splitbox.run([steps[0] | {"output": "right.h5"}])
    splitbox.environment |= model
    with held(splitbox, steps, 0, ranks=4) as run:
        run.send(signal.SIGUSR1, run.ranks()[:1])
    assert run.status == 75, run.messages
    assert "resumed with" in splitbox.run(steps, "--resume", ranks=3)
    assert_same("watershed.h5", "right.h5")


@pytest.mark.parametrize("locks", [{}, {"NFS_MODEL_LOCKS": "absent"}], ids=["locks", "no locks"])
def test_plain_outputs_are_whole(splitbox, model, locks):
    steps = [step(splitbox, "convert", name, dtype="float32") for name in ("a.npy", "a.tif")]
    again = [each | {"output": f"same{each['output'][1:]}", "resume": True} for each in steps[:1]]
    splitbox.run(again)
    before = Path("same.npy").stat().st_ino
    splitbox.run(steps + again, ranks=4, env=model | locks)
    assert np.array_equal(np.load("a.npy"), STACK)
    assert np.array_equal(tifffile.imread("a.tif"), STACK)
    # Rank 0 has read what the others wrote, and so has found the old file equal.
    assert Path("same.npy").stat().st_ino == before


def test_outputs_with_a_last_pass_resume_and_are_whole(splitbox, model):
    np.save("stack.npy", np.tile(STACK, (1, 2, 1)))
    names = ("a.nii.gz", "a.mrc", "a.ome.tif")
    steps = [step(splitbox, "convert", name, dtype="float32") for name in names]
    splitbox.run([each | {"output": f"right{each['output'][1:]}"} for each in steps])
    splitbox.environment |= model
    for each in steps:
        with held(splitbox, [each], 0, ranks=2) as run:
            run.send(signal.SIGKILL if "nii" in each["output"] else signal.SIGUSR1, run.ranks()[:1])
        assert not Path(each["output"]).exists()
    assert splitbox.run(steps, "--resume", ranks=3).count("resumed with") == len(steps)
    for name in names:
        assert Path(name).read_bytes() == Path(f"right{name[1:]}").read_bytes()
    assert leftovers() == []


def test_the_lock_holds_where_flock_does_not(splitbox, model):
    splitbox.environment |= model
    line = ["sobel", "stack.npy", "-o", "sobel.h5"]
    with held(splitbox, [step(splitbox, "sobel")], 0) as run:
        assert "another splitbox is writing it" in splitbox.refuses(*line)
        with open("sobel.h5.lock", "a") as lock, pytest.raises(BlockingIOError):
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert (run.status, leftovers()) == (0, [])


@pytest.mark.parametrize(("second", "percent"), [([], 0), (["--resume"], 1)])
def test_without_locks_the_later_job_takes_over(splitbox, model, second, percent):
    splitbox.environment |= model | {"NFS_MODEL_LOCKS": "local"}
    steps = [step(splitbox, "convert", "a.npy", dtype="float32")]
    with held(splitbox, steps, 0) as first, held(splitbox, steps, 0, *second) as later:
        before = folder_state().keys()
        first.release()
        assert first.status == 1
        assert TAKEN_OVER in first.messages[0]
        assert folder_state().keys() == before
    assert (later.status, later.summaries.count("resumed with"), leftovers()) == (0, percent, [])
    assert np.array_equal(np.load("a.npy"), STACK)


def test_only_the_file_that_was_written_gets_the_name(splitbox):
    Path("sobel.h5").write_text("precious")
    # With so few blocks, the stream ends before its second save.
    steps = [step(splitbox, "sobel", select=":12", memory="30K")]
    with held(splitbox, steps, 0, "--overwrite") as run:
        Path("other").write_text("unfinished")
        Path("other").rename("sobel.h5.partial")
    assert run.status == 1
    assert TAKEN_OVER in run.messages[0]
    assert Path("sobel.h5").read_text() == "precious"
    assert Path("sobel.h5.partial").read_text() == "unfinished"


@pytest.mark.parametrize("second", [[], ["--resume"]])
def test_without_locks_the_later_job_takes_over_a_store(splitbox, model, second):
    zarr = pytest.importorskip("zarr")
    splitbox.environment |= model | {"NFS_MODEL_LOCKS": "local"}
    stack = random((3000, 30, 34), "f4")
    np.save("stack.npy", stack)
    steps = [step(splitbox, "convert", "a.zarr", dtype="float32", memory="1M")]
    with held(splitbox, steps, 0) as first, held(splitbox, steps, 0, *second) as later:
        before = folder_state()
        first.release()
        assert first.status == 1
        assert "taken over by another job" in first.messages[0]
        assert folder_state() == before
    assert (later.status, leftovers()) == (0, [])
    assert np.array_equal(zarr.open_array("a.zarr/data", mode="r"), stack)


@pytest.mark.parametrize(("level", "ranks"), [("1", 3), ("2", 1)], ids=["unread", "already read"])
def test_a_shard_that_vanishes_under_a_pyramid_is_a_fault(splitbox, model, level, ranks):
    np.save("image.npy", random((300, 310), "f4"))
    purge = {"NFS_MODEL_PURGE": "a.ome.zarr.partial/0/c.0.0", "NFS_MODEL_PURGE_AT": level}
    line = "convert", "image.npy", "-o", "a.ome.zarr"
    done = splitbox.attempt(*line, ranks=ranks, env=model | purge)
    assert (done.returncode, Path("a.ome.zarr").exists()) == (1, False)
    assert "has been damaged or removed" in done.stderr
