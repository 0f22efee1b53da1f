"""Where a method has been corrected, the parameters of an earlier release get the right result."""

from pathlib import Path

import numpy as np

import blurs
from harness import assert_close, read, read_attributes

# As the first release stores them, with the checksum that its fingerprint has of them.
SWITCHTIME = """- {command: switchtime, input: a.npy, kernel: step, half-width: 5,
   polarity: falling, edge: reflect, min-height: %s, avalanches: false, output: %s}
"""
DEBLUR = "- {command: deblur, input: a.npy, iterations: 30, psf: psf.npy, output: sharp.h5}\n"
CHECKSUMS = {"auto.h5": b"a74c19fc", "number.h5": b"f394595a", "sharp.h5": b"a87ad110"}


def test_stored_parameters_get_the_corrected_methods(splitbox):
    dark = np.arange(60)[:, None, None] > 8 + np.indices((12, 48))[1] * 40 // 48
    stack, psf = np.random.default_rng(0).normal(1000 - 200 * dark, 20), np.full((3, 3), 1 / 9)
    np.save("a.npy", stack)
    np.save("psf.npy", psf)
    Path("old.yml").write_text(
        SWITCHTIME % ("auto", "auto.h5") + SWITCHTIME % (3, "number.h5") + DEBLUR
    )
    splitbox("run", "old.yml")
    assert (read("auto.h5") >= 0).mean() >= 0.99
    assert_close(read("sharp.h5")[:2], blurs.deblur(stack[:2], psf, 30, "flat"), "single")

    # So --resume takes up neither the outputs nor the progress of the corrected methods.
    unchanged = [
        name
        for name, checksum in CHECKSUMS.items()
        if read_attributes(name)["fingerprint"].startswith(checksum)
    ]
    assert unchanged == ["number.h5"]
