"""Folders and patterns as stacks of frames."""

import os
from pathlib import Path

import numpy as np
import pytest

from harness import random, read, read_all
from images import check_reads, cut, refusal, save_png, save_tiff

imagecodecs = pytest.importorskip("imagecodecs")

NAMES = [
    "6.tif",
    "09.png",
    "010.TIFF",
    "10.png",
    "11.tif",
    "9" * 25 + ".tif",
    "a2b9.tif",
    "a2b10.tif",
    "a10b1.PNG",
]
FRAMES = random((len(NAMES), 7, 9), "u1")


def fill(folder, names=NAMES, frames=FRAMES):
    for name, frame in zip(names, frames):
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        (save_png if path.suffix.lower() == ".png" else save_tiff)(path, frame)


@pytest.mark.parametrize("ranks", [1, 5])
def test_natural_order_and_strangers(splitbox, ranks):
    fill("scan")
    for stranger in ("Thumbs.db", "._6.tif", "LICENSE", "out.h5", "preview.jpg"):
        Path("scan", stranger).write_bytes(b"\0no image")
    fill("scan/old.tif")
    fill("day [1]", NAMES[:1])
    fill(".", ["run9/a.tif", "run9/b.tif", "run10/a.tif"])
    cases = [
        ("scan", FRAMES),
        ("scan/", FRAMES[::-2, 1:], {"select": "::-2,1:"}),
        ("scan/*", FRAMES),
    ]
    cases += [("scan/a*.tif", FRAMES[6:8]), ("day [1]", FRAMES[:1]), ("run*/*.tif", FRAMES[:3])]
    check_reads(splitbox, cases, ranks)
    names = [[name.decode() for name in read_all(f"out{i}.h5")["frame_names"]] for i in (0, 1, 5)]
    assert names == [NAMES, NAMES[::-2], ["run9/a.tif", "run9/b.tif", "run10/a.tif"]]


def test_info_names_the_frames_by_what_differs(splitbox):
    fill("all", ["run9/a.tif", "run10/a.tif"])
    assert splitbox("info", "all/*/a.tif").splitlines() == [
        "all/*/a.tif: images, 2 x 7 x 9 uint8",
        "  from run9/a.tif to run10/a.tif",
    ]


def test_single_planes_of_an_ome_set(splitbox):
    text = (
        "<OME><Image><Pixels DimensionOrder='XYZCT' SizeZ='1' SizeC='1' SizeT='3'/></Image></OME>"
    )
    for index in range(3):
        save_tiff(f"t{index}.tif", FRAMES[index], description=text, metadata=None)
    check_reads(splitbox, [("t*.tif", FRAMES[:3])])


def test_kerr_microscope_frames(splitbox, data):
    frames = np.stack([imagecodecs.imread(path) for path in sorted(data("moke").glob("*.png"))])
    check_reads(splitbox, [(data("moke"), frames)], ranks=4)
    assert list(read("out0.h5").sum((1, 2))[[0, -1]]) == [10429416874, 9879431092]


BAD_FRAMES = {
    "the file is empty": lambda path: Path(path).touch(),
    "neither TIFF nor PNG": lambda path: Path(path).write_text("Not Found"),
    "No such file": lambda path: os.symlink("lost.tif", path),
    "cut short": lambda path: cut(save_png(path, FRAMES[0]), 0.8),
    "is 7 x 8 uint8, and the first frame, 6.tif, is 7 x 9": lambda path: save_tiff(
        path, FRAMES[0, :, 1:]
    ),
    "is 7 x 9 uint16": lambda path: save_png(path, FRAMES[0], bits=16),
    "is 7 x 9 uint8 with 3 channels": lambda path: save_tiff(path, FRAMES[:3], imagej=True),
}


@pytest.mark.parametrize("cause", BAD_FRAMES)
def test_a_bad_frame_is_refused_before_any_work(splitbox, cause):
    fill("scan")
    BAD_FRAMES[cause]("scan/12.tif")
    message = refusal(splitbox, "scan", "--dry-run")
    assert message.startswith("splitbox: scan/12.tif: ")
    assert cause in message


def test_a_preview_beside_each_frame_is_refused(splitbox):
    fill("both", ["1.png", "1.tif", "2.png", "2.tif"], FRAMES[:4])
    assert "seem to be one frame twice" in splitbox.refuses("convert", "both", "-o", "out.h5")
    assert "2 x 7 x 9" in splitbox("convert", "both/*.tif", "-o", "out.h5")


def test_nothing_to_read(splitbox):
    Path("photos").mkdir()
    assert "photos: is a folder with no .tif" in refusal(splitbox, "photos", ranks=2)
    Path("photos/1.JPG").write_bytes(b"\xff\xd8\xff")
    assert "convert the JPEG images" in refusal(splitbox, "photos")
    assert "photos/*.tif: there is no such file" in refusal(splitbox, "photos/*.tif")


def test_no_output_replaces_a_frame(splitbox):
    fill("scan")
    os.link("scan/11.tif", "out.h5")
    message = splitbox.refuses("convert", "scan", "-o", "out.h5", "--overwrite")
    assert "would replace the input scan/11.tif" in message


def test_one_recording_in_several_files(splitbox):
    frames = random((12, 2, 5, 6), "u2")
    for folder in ("plain", "counted", "channels", "copied"):
        Path(folder).mkdir()
    for name, part in (
        ("a_9.tif", frames[:7]),
        ("a_10.tif", frames[7:11]),
        ("a_11.tif", frames[11:]),
    ):
        save_tiff(f"plain/{name}", part[:, 0], metadata=None, compression="zlib")
        whole = "ImageJ=1.51\nimages=24\nchannels=2\nframes=12\n"
        save_tiff(f"counted/{name}", part.reshape(-1, 5, 6), description=whole, metadata=None)
        save_tiff(f"channels/{name}", part, imagej=True, metadata={"axes": "TCYX"}, truncate=True)
    cases = [("plain", frames[::-1, 0], {"select": "::-1"})]
    cases += [(folder, frames[:, 1], {"channel": 1}) for folder in ("counted", "channels")]
    assert check_reads(splitbox, cases, ranks=5) == []
    assert list(read_all("out1.h5")["frame_names"][5:8]) == [b"a_9.tif", b"a_9.tif", b"a_10.tif"]

    fill("copied")
    save_tiff("copied/z.tif", FRAMES)
    cases = [("counted/a_10.tif", frames[7:11, 0], {"channel": 0})]
    part, copy = check_reads(splitbox, [*cases, ("copied", np.concatenate([FRAMES, FRAMES]))])
    assert part.startswith("counted/a_10.tif: holds 8 images, and its description counts 24")
    assert copy.startswith("copied/z.tif: has 9 of the 18 frames of copied, and may be a copy")


def test_parts_are_in_order_and_a_missing_one_is_noticed(splitbox):
    namings = {
        "dash": ["m.tif", "m-1.tif", "m-2.tif"],
        "copies": ["m.tif", "m (2).tif", "m (10).tif"],
        "sparse": ["t0.tif", "t5.tif", "t10.tif", "t11.tif"],
        "gap": ["a_8.tif", "a_9.tif", "a_11.tif", "a_12.tif"],
    }
    for folder, names in namings.items():
        fill(folder, names)
    cases = [(folder, FRAMES[: len(names)]) for folder, names in namings.items()]
    assert check_reads(splitbox, cases) == [
        "gap: the numbers of its files jump from a_9.tif to a_11.tif; are some missing?"
    ]
