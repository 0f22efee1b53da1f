"""Time a distributed FFT from Python: the package splitbox, or mpi4py-fft.

    mpirun -n 2 python -m splitbox_analysis.peers.distributed PACKAGE complex|real REPEAT N,N,N

The time is the mean of a forward and an inverse transform in single precision, on the slowest rank.
Both packages work on arrays that exist beforehand, and scale once, after the inverse.

The field is a product of one random factor for each axis, so its spectrum is the product of theirs.
The last timed run gets a new field, and every mode and cell of it is checked.
"""

from __future__ import annotations

import json
import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from importlib import import_module
from typing import Any

import numpy as np

Shape = tuple[int, ...]
Slices = tuple[slice, ...]
TOLERANCE = 1e-5


@dataclass(frozen=True)
class Plan:
    """This rank's parts of the two arrays, and the transforms between them."""

    field: Any
    spectrum: Any
    field_slices: Slices
    spectrum_slices: Slices
    forward: Callable[[], object]
    inverse: Callable[[], object]
    remarks: dict[str, Any]


def splitbox_plans(comm: Any, shape: Shape, dtype: str) -> Iterator[Plan]:
    fft = import_module("splitbox").FFT(comm, shape, dtype=dtype, device="cpu")
    field = fft.empty_field()
    field[...] = 0
    spectrum = fft.forward(field)
    forward = partial(fft.forward, field, out=spectrum)
    inverse = partial(fft.inverse, spectrum, out=field)
    yield Plan(field, spectrum, fft.field_slices, fft.spectrum_slices, forward, inverse, {})


def mpi4py_fft_plans(comm: Any, shape: Shape, dtype: str) -> Iterator[Plan]:
    """Slabs, whose planes are transformed whole, or axis by axis."""
    package = import_module("mpi4py_fft")
    options = {"grid": (-1,), "planner_effort": "FFTW_MEASURE", "threads": 1}
    for collapse in True, False:
        fft = package.PFFT(comm, shape, dtype=dtype, collapse=collapse, **options)

        # It copies any array that it is given, and by default it scales after every stage.
        def inverse(fft: Any = fft) -> None:
            field = fft.backward(normalize=False).view(np.float32)
            field *= np.float32(1 / math.prod(shape))

        arrays = fft.forward.input_array, fft.forward.output_array
        slices = fft.local_slice(False), fft.local_slice(True)
        remarks = {
            "settings": f"collapse={collapse}",
            "versions": {"mpi4py-fft": package.__version__},
        }
        yield Plan(*arrays, *slices, partial(fft.forward, normalize=False), inverse, remarks)
        fft.destroy()


PLANS = {"splitbox": splitbox_plans, "mpi4py-fft": mpi4py_fft_plans}


def draw(shape: Shape, is_real: bool, seed: int) -> list[Any]:
    random = np.random.default_rng(seed)
    pairs = [random.uniform(-1, 1, (2, length)) for length in shape]
    return [real if is_real else real + 1j * imaginary for real, imaginary in pairs]


def product(factors: list[Any], slices: Slices) -> Any:
    return reduce(np.multiply.outer, [factor[part] for factor, part in zip(factors, slices)])


def check(comm: Any, name: str, found: Any, right: Any) -> float:
    errors, squares = (comm.allreduce(np.linalg.norm(x) ** 2) for x in (found - right, right))
    error = math.sqrt(errors / squares)
    if not error <= TOLERANCE:
        raise ArithmeticError(f"the {name} is wrong, with a relative error of {error:.2g}")
    return error


def slowest_ms(comm: Any, *steps: Callable[[], object]) -> float:
    comm.Barrier()
    start = time.perf_counter()
    for step in steps:
        step()
    return float(1e3 * max(comm.allgather(time.perf_counter() - start)))


def measure(comm: Any, plan: Plan, shape: Shape, repeat: int) -> dict[str, Any]:
    is_real = not np.iscomplexobj(plan.field)
    plan.field[...] = product(draw(shape, is_real, 0), plan.field_slices)
    _, *times = (slowest_ms(comm, plan.forward, plan.inverse) for _ in range(repeat))

    factors = draw(shape, is_real, 1)
    plan.field[...] = field = product(factors, plan.field_slices)
    last = slowest_ms(comm, plan.forward)
    modes = product([np.fft.fft(factor) for factor in factors], plan.spectrum_slices)
    error = check(comm, "spectrum", plan.spectrum, modes)
    plan.field[...] = np.nan
    last += slowest_ms(comm, plan.inverse)
    error = max(error, check(comm, "field", plan.field, field))
    return {"median_ms": statistics.median([*times, last]) / 2, "error": error, **plan.remarks}


def main() -> None:
    package, kind, repeat, lengths = sys.argv[1:]
    comm, shape = import_module("mpi4py.MPI").COMM_WORLD, tuple(map(int, lengths.split(",")))
    plans = PLANS[package](comm, shape, {"real": "float32", "complex": "complex64"}[kind])
    runs = [measure(comm, plan, shape, int(repeat)) for plan in plans]
    if comm.rank == 0:
        print(json.dumps({"shape": shape, **min(runs, key=lambda run: run["median_ms"])}))


if __name__ == "__main__":
    main()
