"""Checks an output of ics against the manual's definition of its modes.

The box is a cube with the default filter, and its ratio is whole.
"""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from splitbox_analysis.peers.checks import modes_at, relative_error, some_indices, worst

LOW_BITS = np.uint64(2**32 - 1)


def philox(counter: list[Any], seed: int) -> list[Any]:
    """Philox4x32-10."""
    a, b, c, d = (np.asarray(word).astype("u8") & LOW_BITS for word in counter)
    for step in range(10):
        low = np.uint64((seed + step * 0x9E3779B9) % 2**32)
        high = np.uint64(((seed >> 32) + step * 0xBB67AE85) % 2**32)
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, c = (second >> np.uint64(32)) ^ b ^ low, (first >> np.uint64(32)) ^ d ^ high
        b, d = second & LOW_BITS, first & LOW_BITS
    return [a, b, c, d]


def drawn_modes(output: Any, numbers: list[Any], modulus: Any) -> Any:
    """The density's Fourier coefficients at these wave numbers, none of which has a z of 0."""
    sign = np.sign(numbers[2])
    words = philox([*(sign * m for m in numbers), 0], int(output.attrs["seed"]))
    first, second = ((word + 0.5) / 2**32 for word in words[:2])
    power = np.exp(np.interp(np.log(modulus), *np.log(output["input_power"][...]).T))
    amplitude = np.sqrt(-np.log(first) * power / output.attrs["box_len"] ** 3)
    return amplitude * np.exp(2j * np.pi * sign * second)


def second_order_source(density: Any) -> Any:
    side, modes = len(density), np.fft.rfftn(density.astype("f8"))
    k = np.ix_(np.fft.fftfreq(side), np.fft.fftfreq(side), np.fft.rfftfreq(side))
    modes /= np.maximum(sum(part**2 for part in k), side**-2.0)
    source = density.astype("f8") ** 2 / 2
    for a, b in itertools.combinations_with_replacement(range(3), 2):
        source -= np.fft.irfftn(modes * k[a] * k[b], density.shape, (0, 1, 2)) ** 2 / (1 + (a == b))
    return source


def ics_error(output: Any, has_second_order: bool) -> float:
    """A few modes of each field, which depend on all of its cells."""
    density, length = output["hires_density"], output.attrs["box_len"]
    side, coarse = len(density), len(output["lowres_density"])
    ratio, indices = side // coarse, some_indices([coarse] * 3)
    aliases = [(index + coarse * np.arange(ratio)[:, None]).ravel() for index in indices]
    numbers = np.broadcast_arrays(*np.ix_(*((i + side // 2) % side - side // 2 for i in aliases)))
    k = [2 * np.pi / length * m for m in numbers]
    modulus = np.sqrt(sum(part**2 for part in k))
    x = 0.620350491 * modulus * length / coarse
    window = 3 * (np.sin(x) - x * np.cos(x)) / x**3

    modes = drawn_modes(output, list(numbers), modulus)
    orders = {"": modes}
    if has_second_order:
        orders["_2LPT"] = modes_at(np, second_order_source(density[...]), aliases) / side**3
    fields = {"lowres_density": modes} | {
        f"lowres_v{axis}{order}": 1j * part / modulus**2 * source
        for order, source in orders.items()
        for axis, part in zip("xyz", k)
    }
    errors = [relative_error(modes_at(np, density, aliases) / side**3, modes)]
    for name, fine in fields.items():
        right = (window * fine).reshape((ratio, 3) * 3).sum((0, 2, 4))
        errors.append(relative_error(modes_at(np, output[name], indices) / coarse**3, right))
    return worst(*errors)
