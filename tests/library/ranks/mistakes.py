"""A mistake on the last rank alone is an exception on all, and a plan's end never hangs."""

import contextlib
import gc

import numpy as np
from mpi4py import MPI

import splitbox
from common import (
    DEVICE,
    WORLD,
    assert_part,
    assert_works,
    numpy_forward,
    plan,
    random,
    refused,
    run,
    xp,
)
from splitbox._plan import PLANS

SHAPE = (10, 15, 8)
IS_LAST = WORLD.rank == WORLD.size - 1


def shifted(array, elements):
    """The same form, so many elements into an allocation."""
    return xp.zeros(array.size + elements, array.dtype)[elements:].reshape(array.shape)


def wrong_options():
    slab = slice(WORLD.rank * 10 // WORLD.size, (WORLD.rank + 1) * 10 // WORLD.size)
    rest = (slice(None), slice(None))
    backwards = xp.zeros((slab.stop - slab.start, 15, 8))[:, ::-1]
    cases = [
        ("shape must have", {"shape": (2, 2, 2, 2)}),
        ("shape has 0", {"shape": (4, 0, 4)}),
        ("shape has", {"shape": (2**64 + 10, 15, 8)}),
        ("integer", {"shape": (10.0, 15, 8)}),
        ("dtype is int32", {"dtype": "int32"}),
        ("dtype is >f8", {"dtype": ">f8"}),
        ("norm is", {"norm": "unit"}),
        ("transport is", {"transport": "pigeon"}),
        ("batch has 0", {"batch": 0}),
        ("process_grid", {"process_grid": (2**32 + WORLD.size, 1)}),
        ("process_grid", {"process_grid": (7, 1)}),
        ("needs 3 slices", {"field": rest}),
        ("without a step", {"field": (slab, slice(0, 15, 2), slice(None))}),
        ("outside", {"field": (slice(slab.start, 11), *rest)}),
        ("gap", {"field": (slice(slab.start, 9), *rest)}),
        ("`like`", {"field": splitbox.Region((slab, *rest), like=xp.zeros(3))}),
        ("positive", {"field": splitbox.Region((slab, *rest), like=backwards)}),
    ]
    if WORLD.size > 1:
        cases += [("disagree", {"shape": (10, 15, 9)}), ("disagree", {"dtype": "float32"})]
        cases += [("overlap", {"field": (slice(None), *rest)})]
    usual = {"shape": SHAPE, "dtype": "float64", "field": (slab, *rest)}
    for text, change in cases:
        with refused(text):
            plan(**usual | (change if IS_LAST else {}))
    with refused("intracommunicator"):
        plan(SHAPE, "float64", MPI.COMM_NULL)
    if DEVICE == "cpu":
        with refused("host memory", splitbox.NoMemoryError):
            plan((2**15,) * 3, "float64")
        if WORLD.size > 1:
            with refused("needs GPUs", splitbox.UnavailableError):
                plan(SHAPE, "float64", transport="peer")
    assert not PLANS


def wrong_arrays():
    with plan(SHAPE, "float64", process_grid=(WORLD.size, 1)) as fft:
        u, u_hat = xp.zeros_like(fft.empty_field()), xp.zeros_like(fft.empty_spectrum())
        shared = xp.zeros(u.size + u_hat.size, "complex128")
        inside = shared[1:].view("float64")[: u.size].reshape(u.shape)
        cases = [
            ("must be an array", fft.forward, None, None),
            ("must be an array", fft.forward, u, [1.0]),
            ("shape", fft.forward, u[:, 1:], None),
            ("shape", fft.forward, u, u_hat.ravel()),
            ("dtype", fft.forward, u.astype("float32"), None),
            ("dtype", fft.inverse, u_hat, u.astype("complex128")),
            ("strides", fft.forward, u, xp.asfortranarray(u_hat)),
            ("strides", fft.inverse, u_hat, u[:, ::-1]),
            ("aligned", fft.inverse, u_hat, shifted(u, 1)),
            ("overlap", fft.forward, inside, shared[: u_hat.size].reshape(u_hat.shape)),
        ]
        if DEVICE == "gpu":
            cases += [("on the gpu", fft.forward, u.get(), None)]
        else:
            cases += [("read-only", fft.forward, u, np.broadcast_to(u_hat, u_hat.shape))]
            cases += [("dtype", fft.forward, u.astype(">f8"), None)]
        for text, function, array, out in cases:
            usual = u if function == fft.forward else u_hat
            with refused(text):
                function(array, out=out) if IS_LAST else function(usual)
            assert_works(fft)
        if WORLD.size > 1:
            with refused("which direction"):
                fft.forward(u) if IS_LAST else fft.inverse(u_hat)
        with refused("lengths"):
            fft.wavenumbers((1, 2))
        assert_works(fft)
    with refused("closed"):
        fft.forward(u)


def awkward_inputs():
    whole = random(np.random.default_rng(0), SHAPE, "float64")
    with plan(SHAPE, "float64") as fft:
        u = xp.array(whole[fft.field_slices])
        unaligned = shifted(u, 1)
        unaligned[...] = u
        for array in (xp.asfortranarray(u), u[::-1].copy()[::-1], unaligned):
            assert_part(fft.forward(array), numpy_forward(whole), fft.spectrum_slices)


def wrong_memory():
    """In place, the library writes beyond a real field, which must not hit a neighbour."""
    with plan(SHAPE, "float64", in_place=True, process_grid=(WORLD.size, 1)) as fft:
        u = fft.empty_field()
        stack = xp.zeros((3, *u.shape[:-1], 10))
        for text, array, out in (
            ("strides", xp.zeros(u.shape), None),
            ("to itself", stack[0, ..., :8], None),
            ("same address", u, fft.empty_spectrum()),
        ):
            with refused(text):
                fft.forward(array, out=out) if IS_LAST else fft.forward(u)
            assert_works(fft)

    with plan(SHAPE, "float64", external_work=True, process_grid=(WORLD.size, 1)) as fft:
        u = fft.empty_field()
        work = xp.zeros(fft.work_bytes + u.nbytes, "uint8")
        with refused("no work area"):
            fft.forward(u)
        with refused("the work area must be"):
            fft.set_work(work[: fft.work_bytes - 1] if IS_LAST else work)
        fft.set_work(work)
        with refused("overlaps"):
            fft.forward(work[: u.nbytes].view(u.dtype).reshape(u.shape) if IS_LAST else u)
        assert_works(fft)


def forgotten_plans():
    """Each rank lets go of a plan at a time of its own."""
    kept = []
    for _ in range(12):
        comm = WORLD.Dup()
        kept.append(plan(SHAPE, "float32", comm))
        comm.Free()
        assert_works(kept[-1])
        del kept[: -1 - WORLD.rank]
        assert len(PLANS) <= WORLD.size + 1
    kept.clear()
    gc.collect()
    plan(SHAPE, "float32").close()
    assert not PLANS


def exceptions_within_with():
    for others in ("raise", "close", "transform"):
        with contextlib.suppress(KeyError), plan(SHAPE, "float32") as fft:
            if IS_LAST or others == "raise":
                raise KeyError
            if others == "transform":
                with contextlib.suppress(splitbox.ArgumentError):
                    fft.forward(fft.empty_field())
                    raise AssertionError("the transform has run without a rank")
        fft.close()
        WORLD.Barrier()
    with plan(SHAPE, "float32") as fft:
        assert len(PLANS) == 1
        assert_works(fft)


def open_at_exit():
    """One plan lives to the end. The last rank forgets another, and abandons a third."""
    global survivors
    survivors = [plan(SHAPE, "float32") for _ in range(3)]
    assert_works(survivors[0])
    if IS_LAST:
        survivors.pop()
        with contextlib.suppress(KeyError), survivors.pop():
            raise KeyError


def after_finalize():
    closed, forgotten = plan(SHAPE, "float32"), plan(SHAPE, "float32")
    u, is_first = closed.empty_field(), WORLD.rank == 0
    MPI.Finalize()
    with contextlib.suppress(splitbox.ArgumentError):
        closed.forward(u)
        raise AssertionError("the transform has run without MPI")
    closed.close()
    del forgotten
    if is_first:
        print("passed after_finalize")
    raise SystemExit


run(globals())
