"""Arrays of PyTorch and of other DLPack libraries, and CUDA streams."""

import numpy as np

from common import DEVICE, assert_part, numpy_forward, plan, random, refused, run, xp

SHAPE = (10, 15, 8)
WHOLE = random(np.random.default_rng(0), SHAPE, "float64")
MODES = numpy_forward(WHOLE)
TORCH_DEVICE = {"cpu": "cpu", "gpu": "cuda"}[DEVICE]
DELAY = 200_000_000  # Clock cycles, for which a stream is kept from writing the input.


class Foreign:
    """An array that offers nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Unversioned(Foreign):
    """The protocol before 1.0, which cannot say whether an array may be written to."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


def dlpack():
    with plan(SHAPE, "float64") as fft:
        u = xp.array(WHOLE[fft.field_slices])
        for wrapper in (Foreign, Unversioned):
            u_hat = fft.forward(wrapper(u))
            assert isinstance(u_hat, xp.ndarray)
            assert_part(u_hat, MODES, fft.spectrum_slices)
        with refused("read-only"):
            fft.forward(u, out=Unversioned(u_hat))
        if DEVICE == "cpu" and np.lib.NumpyVersion(np.__version__) < "2.1.0":
            return  # It exports only the older protocol.
        out = Foreign(xp.zeros_like(u_hat))
        assert fft.forward(Foreign(u), out=out) is out
        assert_part(out.array, MODES, fft.spectrum_slices)
        if DEVICE == "cpu":
            with refused("read-only"):
                fft.forward(u, out=Foreign(np.broadcast_to(u_hat, u_hat.shape)))


def values_of(tensor):
    return tensor.cpu().numpy()


def tensors():
    import torch

    with plan(SHAPE, torch.float64) as fft:
        u = torch.tensor(WHOLE[fft.field_slices], device=TORCH_DEVICE)
        u_hat = fft.forward(u)
        assert (type(u_hat), u_hat.device) == (torch.Tensor, u.device)
        assert_part(values_of(u_hat), MODES, fft.spectrum_slices)
        assert all(k.device == u.device for k in fft.wavenumbers(1, like=u))
        assert_part(fft.forward(u, out=fft.empty_spectrum()), MODES, fft.spectrum_slices)

        out, lazy = fft.empty_field(like=u), u_hat.conj().resolve_conj().conj()
        assert lazy.is_conj()
        assert fft.inverse(lazy, out=out) is out
        assert_part(values_of(out), WHOLE, fft.field_slices)
        permuted = u.transpose(0, 2).contiguous().transpose(0, 2)
        assert_part(values_of(fft.forward(permuted)), MODES, fft.spectrum_slices)
        with refused("conjugated"):
            fft.forward(u, out=lazy)
        with refused("detach"):
            fft.forward(u.clone().requires_grad_())
        with refused("dtype"):
            fft.forward(u.float())
        version = out._version
        fft.inverse(u_hat, out=out)
        assert out._version > version

    # The second shape leaves some ranks without a field, but with a part of the spectrum.
    for whole in (WHOLE, WHOLE[:1]):
        with plan(whole.shape, "float64", in_place=True) as fft:
            v = fft.empty_field(like=u)
            v[...] = torch.tensor(whole[fft.field_slices])
            v_hat = fft.forward(v)
            assert_part(values_of(v_hat), numpy_forward(whole), fft.spectrum_slices)
            fft.inverse(v_hat)
            assert_part(values_of(v), whole, fft.field_slices)


def cupy_streams():
    """The input is written late, and the output read at once, in a non-blocking stream."""
    spin = "long long start = clock64(); while (clock64() - start < cycles) {} late = value;"
    write_late = xp.ElementwiseKernel("float64 value, int64 cycles", "float64 late", spin)
    with plan(SHAPE, "float64") as fft:
        values = xp.array(WHOLE[fft.field_slices])
        write_late(values, 0, xp.empty_like(values))  # This compiles it.
        for wrap in (lambda array: array, Foreign):
            u = xp.zeros_like(values)
            xp.cuda.Device().synchronize()
            with xp.cuda.Stream(non_blocking=True):
                write_late(values, DELAY, u)
                u_hat = fft.forward(wrap(u)).copy()
                assert_part(u_hat, MODES, fft.spectrum_slices)


def torch_streams():
    import torch

    with plan(SHAPE, "float64") as fft:
        values = torch.tensor(WHOLE[fft.field_slices], device="cuda")
        for out in (None, fft.empty_spectrum()):
            u = torch.zeros_like(values)
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                torch.cuda._sleep(DELAY)
                u.copy_(values)
                u_hat = fft.forward(u, out=out)
                found = values_of(u_hat.clone()) if out is None else out
                assert_part(found, MODES, fft.spectrum_slices)


run(globals())
