"""NIfTI files, against nibabel."""

import gzip
import itertools
import struct
from pathlib import Path

import numpy as np
import pytest

from harness import random
from images import check_reads, cut, patch, random_selection, refusal, selected

nibabel = pytest.importorskip("nibabel")

TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"]
VOLUME = random((9, 10, 11, 3), "i2")


def save(path, array, version=1, scaling=(np.nan, np.nan)):
    kind = nibabel.Nifti1Header if version == 1 else nibabel.Nifti2Header
    header = kind(endianness=">" if array.dtype.byteorder == ">" else "<")
    header.set_data_shape(array.shape)
    header.set_data_dtype(array.dtype)
    header["scl_slope"], header["scl_inter"] = scaling
    header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"before the elements"))
    with (gzip.open if path.endswith(".gz") else open)(path, "wb") as file:
        header.write_to(file)
        file.write(array.tobytes("F"))
    return path


def as_nibabel_reads(path, dtype):
    return np.asarray(nibabel.load(path, mmap=False).dataobj).astype(dtype)


def test_every_type_version_and_byte_order(splitbox):
    cases = []
    for index, (code, order) in enumerate(itertools.product(TYPES, "<>")):
        array = random((3, 4, 1, 5), order + code)
        path = save(f"{index}.nii" + ".gz" * (index % 3 == 0), array, 1 + index // 2 % 2)
        cases.append((path, as_nibabel_reads(path, code)))
    check_reads(splitbox, cases, ranks=2)


def test_slope_and_intercept(splitbox):
    cases = []
    for stored, scaled in {"u1": "f4", ">i2": "f4", "i4": "f8", "f4": "f4", "f8": "f8"}.items():
        path = save(f"{len(cases)}.nii", random((20, 21, 7), stored), scaling=(0.3, -7))
        cases.append((path, as_nibabel_reads(path, scaled)))
    path = save("complex.nii", random((4, 5), "c16"), scaling=(2, 1))
    cases.append((path, as_nibabel_reads(path, "c16")))
    cases += [(save(f"as_stored{s[0]}.nii", VOLUME, scaling=s), VOLUME) for s in [(0, 5), (1, 0)]]
    check_reads(splitbox, cases)
    assert splitbox("info", "1.nii").splitlines()[:2] == [
        "1.nii: NIfTI-1, 20 x 21 x 7 float32",
        "  stored as int16, with slope 0.3 and intercept -7",
    ]


@pytest.mark.parametrize("ranks", [3, 5])
def test_selections(splitbox, ranks):
    rng = np.random.default_rng(ranks)
    paths = [save("a.nii", VOLUME), save("a.nii.gz", VOLUME)]
    slices = [random_selection(rng, VOLUME.shape) for _ in range(8)]
    check_reads(
        splitbox, [(p, selected(VOLUME, s), {"select": s}) for p in paths for s in slices], ranks
    )


def test_three_echoes(splitbox, data):
    types = {data("mri/Mag.nii.gz"): "f8", data("mri/Phase.nii"): "f4"}
    check_reads(splitbox, [(path, as_nibabel_reads(path, t)) for path, t in types.items()], ranks=4)


def packed(change):
    def write(_):
        change(save("bad.nii", VOLUME))
        Path("bad.nii").write_bytes(gzip.compress(Path("bad.nii").read_bytes()))

    return write


def damaged_gzip(change):
    return lambda path: change(Path(save("a.nii.gz", VOLUME)).rename(path))


DAMAGE = {
    "cut short: 9 x 10 x 11 x 3 int16 needs": lambda path: cut(save(path, VOLUME), 0.9),
    "header is damaged": lambda path: patch(save(path, VOLUME), 42, struct.pack("<h", -9)),
    "type RGB24": lambda path: patch(save(path, VOLUME), 70, struct.pack("<h", 128)),
    ".hdr and .img pair": lambda path: patch(save(path, VOLUME), 344, b"ni1"),
    "int16 needs": packed(lambda path: cut(path, 0.9)),
    "30000 x 30000 x 30000": packed(lambda path: patch(path, 42, struct.pack("<3h", *[30000] * 3))),
    "the file is cut short": damaged_gzip(lambda path: cut(path, 0.9)),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage(splitbox, cause):
    DAMAGE[cause]("bad.nii")
    message = refusal(splitbox, "bad.nii", "--dry-run")
    assert message.startswith("splitbox: bad.nii: ")
    assert cause in message


def test_a_wrong_checksum_is_found_whatever_is_selected(splitbox):
    save("a.nii.gz", random((100, 100, 30), "i2"))
    patch("a.nii.gz", Path("a.nii.gz").stat().st_size - 8, bytes(4))
    assert "the file is damaged" in refusal(splitbox, "a.nii.gz", "--select=...,0", ranks=2)
