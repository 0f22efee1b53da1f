"""Raw binary inputs."""

import numpy as np

from geometry import converting
from harness import random, read, read_attributes

ARRAY = random((4, 5, 6), "u2")


def test_types_and_byte_orders(splitbox):
    spellings = {"uint8": "u1", ">u2": ">u2", "int16be": ">i2", "<f4": "<f4", "f8": "<f8"}
    spellings |= {"Float16": "<f2", "complex64be": ">c8", "i4le": "<i4", "|b1": "?"}
    arrays = [random((3, 4, 5), code) for code in spellings.values()]
    arrays[0].flat[:3] = 0x1F, 0x8B, 8  # As gzip starts.
    steps = converting([f"{i}.raw" for i in range(len(arrays))], select="::-1,1:")
    for step, spelling, array in zip(steps, spellings, arrays):
        array.tofile(step["input"])
        step |= {"raw-shape": list(array.shape), "raw-dtype": spelling}
    splitbox.run(steps, ranks=3)
    for step, array in zip(steps, arrays):
        right = array[::-1, 1:].astype(array.dtype.newbyteorder("="))
        np.testing.assert_array_equal(read(step["output"]), right, strict=True)


def test_only_the_first_input_is_raw_and_only_where_the_data_enters(splitbox):
    ARRAY.tofile("a.raw")
    np.save("psf.npy", np.ones((1, 1)))
    steps = [
        {"command": "blur", "input": "a.raw", "psf": "psf.npy", "output": "b.h5"},
        {"command": "convert", "input": "b.h5", "output": "c.h5"},
        {"command": "ics", "density": "a.raw", "box-len": 40, "lowres-dim": 4, "output": "d.h5"},
    ]
    splitbox.run(steps, "--raw-shape", "4,5,6", "--raw-dtype", "uint16")
    np.testing.assert_allclose(read("c.h5"), ARRAY, atol=0.1)
    assert b"raw-" not in read_attributes("c.h5")["parameters"]
    assert b'raw-shape: 4,5,6\nraw-dtype: "uint16"' in read_attributes("d.h5")["parameters"]


def test_refusals(splitbox):
    ARRAY.tofile("a.raw")
    for line, message in {
        "convert a.raw": "if it is raw binary, give --raw-shape and --raw-dtype",
        "convert a.raw --raw-shape 4,5,6": "needs both",
        "convert a.raw --raw-dtype u2": "needs both",
        "convert a.raw --raw-shape 4,5,6 --raw-dtype u3": "is no type",
        "convert a.raw --raw-shape 4,5,5 --raw-dtype u2": "has 240 bytes",
        "convert a.raw --raw-shape 4,5,6 --raw-dtype f4": "float32, which is 480 bytes",
        "convert . --raw-shape 4 --raw-dtype u1": "not a regular file",
        "ics --hires-dim 8 --box-len 9 --raw-shape 4 --raw-dtype u1": "has no input",
        "perturb a.raw --raw-shape 4": "does not apply",
    }.items():
        assert message in splitbox.refuses(*line.split(), "-o", "out.h5")
