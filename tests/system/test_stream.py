"""What the stream driver promises, whatever the command."""

import os
import subprocess
import time

import h5py
import numpy as np
import pytest
import tifffile

import stacks
from harness import Case, assert_close, four_ways, random, read


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_kind_of_input_is_read_across_blocks(splitbox, ranks):
    stack = random((90, 12, 16), "u2")
    np.save("fortran.npy", np.asfortranarray(stack))
    tifffile.imwrite("pages.tif", stack, compression="zlib", rowsperstrip=5)
    with h5py.File("a.h5", "w") as file:
        file["plain"], file["backward"] = stack, stack[::-1]
        file.create_dataset("packed", data=stack, chunks=(7, 5, 16), compression="gzip")
    inputs = ["fortran.npy", "pages.tif", "a.h5:/plain", "a.h5:/packed"]
    cases = [(name, {}) for name in inputs] + [("a.h5:/backward", {"select": "::-1"})]
    for found in splitbox.each("switchtime", cases, "--memory=9K", ranks=ranks):
        np.testing.assert_array_equal(found["switch"], stacks.switchtime(stack, {})[0])
    for found in splitbox.each("sobel", cases, "--memory=3K", ranks=ranks):
        np.testing.assert_array_equal(found["edges"], stacks.sobel(stack))


@pytest.mark.parametrize("ranks", [1, 3])
def test_batches_of_transforms_are_streamed(splitbox, ranks):
    cases = four_ways((101, 9, 14), dims=2) + four_ways((153, 35), "double", dims=1, norm="ortho")
    short = {"real": True, "inverse": True, "dims": 2}
    cases += [Case(random((150, 6, 5), "c8"), short | {"length": length}) for length in (3, 21)]
    summaries = splitbox.check(cases, "--memory=30K", ranks=ranks)
    assert summaries.count("blocks of up to") == len(cases)


def test_a_folder_is_a_batch_with_names(splitbox):
    stack = random((4, 6, 8), "u1")
    os.mkdir("frames")
    for number, frame in zip((6, 9, 10, 11), stack):
        tifffile.imwrite(f"frames/é{number}.tif", frame)
    (found,) = splitbox.each("fft", [("frames", {"select": "::-2"})], ranks=2)
    assert_close(found["spectrum"], np.fft.fft2(stack[::-2]), "single")
    assert [name.decode() for name in found["frame_names"]] == ["é11.tif", "é9.tif"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_refusal_in_a_late_block_ends_all_ranks(splitbox, ranks):
    batch = random((400, 16), "f4")
    with h5py.File("huge.h5", "w") as file:
        huge = np.where(np.arange(400)[:, None] == 301, np.float32(3e38), batch)
        file.create_dataset("data", data=huge, chunks=(2, 16), compression="gzip")
    batch[301, 5] = np.inf
    np.save("a.npy", batch)
    line = ["--dims=1", "--memory=20K", "-o", "out.h5"]
    assert "an infinity at [301, 5]" in splitbox.refuses("fft", "a.npy", *line, ranks=ranks)
    # Its reader is left waiting for the main thread to fetch chunks.
    line.append("--host-memory=40K")
    assert "overflows" in splitbox.refuses("fft", "huge.h5", *line, ranks=ranks)


@pytest.mark.large
@pytest.mark.parametrize("command", ["switchtime", "sobel", "watershed"])
def test_memory_does_not_grow_with_the_length(splitbox, command):
    np.save("a.npy", np.broadcast_to(random((256, 256), "u1"), (1500, 256, 256)))

    def peak_kib(frames):
        line = [command, "a.npy", f"--select=:{frames}", "--memory=8M", "-oout.h5", "--overwrite"]
        with subprocess.Popen(
            splitbox.command(*line, "--quiet"), env=splitbox.environment
        ) as child:
            # Its own count starts anew at exec, which that of wait4() does not.
            peak = 0
            while child.poll() is None:
                with open(f"/proc/{child.pid}/status") as status:
                    peak = max(
                        [peak, *(int(x.split()[1]) for x in status if x.startswith("VmHWM"))]
                    )
                time.sleep(0.01)
        assert child.returncode == 0
        return peak

    assert 0 < peak_kib(1500) < peak_kib(150) + 8 * 1024


def test_a_frame_that_is_decoded_whole_is_held_whole_or_refused(splitbox):
    tifffile.imwrite("a.tif", np.zeros((2000, 2000), "u1"), compression="zlib", rowsperstrip=2000)
    line = ["sobel", "a.tif", "-o", "out.h5"]
    assert "--host-memory" in splitbox.refuses(*line, "--host-memory=10M")
    splitbox(*line, "--host-memory=16M")
    assert not read("out.h5").any()
