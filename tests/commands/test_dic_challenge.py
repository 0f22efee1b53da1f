"""dic on frames of the 2D-DIC Challenge of the Society for Experimental Mechanics and iDICs."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from scipy.interpolate import RegularGridInterpolator


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def test_known_answers(splitbox, data):
    def case(sample, frames, reference, **options):
        folder = data(f"dic/sample{sample}")
        return str(folder / frames), {"reference": str(folder / reference), **options}

    cases = [
        case(3, "shift_*.tif", "ref.tif", subset=31, step=20),
        case(5, "shift_*.tif", "ref.tif"),
        case(9, "rot_10.tif", "ref.tif", motions="affine"),
        case(14, "L5_rows200-359.tif", "ref_rows200-359.tif", subset=31),
        case(12, "oht_11.tiff", "oht_00.tiff", subset=27),
    ]
    shifts, lit, turned, wavy, tensile = splitbox.each("dic", cases, ranks=2)

    for found, right in ((shifts, [0.3, 0.5, 0.7]), (lit, [0.1, 0.2, 0.7])):
        np.testing.assert_allclose(found["coefficients"].T, [right, right], 0, 0.002)
    for name in "uv":
        assert shifts[f"subsets/{name}"].std(axis=(1, 2)).max() <= 0.005
        np.testing.assert_allclose(
            shifts[f"subsets/{name}"].mean((1, 2)), [0.3, 0.5, 0.7], 0, 0.002
        )

    assert turned["rotation"][0] == pytest.approx(10, abs=0.001)
    np.testing.assert_allclose(turned["strain"], 0, atol=1e-4)

    commanded = np.loadtxt(data("dic/sample14/command.csv"), delimiter=",")
    u, exx = (np.interp(wavy["subsets/x"], commanded[:, 0], commanded[:, k]) for k in (5, 6))
    assert rms(wavy["subsets/u"][0] - u) <= 0.015
    assert rms(1e6 * wavy["subsets/exx"][0] - exx) <= 700

    solution = np.loadtxt(data("dic/sample12/dice_solution_11.txt"), delimiter=",", skiprows=21)
    assert len(solution) == 230
    for name, right in zip("uv", solution[:, 2:4].T):
        assert rms(between(tensile, name, *solution[:, :2].T) - right) <= 0.01


def test_a_specimen_that_necks(splitbox, data):
    speckle = tifffile.imread(data("dic/sample3/ref.tif"))[:384, :384] * 1.0
    (y, x), along = np.mgrid[:384, :384], np.linspace(-300, 700, 9001)

    def neck(y):
        return np.tanh((y - 191.5) / 40)

    sources = [np.interp(y, along + size * neck(along), along) for size in (0, 12, 20)]
    stack = np.float32([ndimage.map_coordinates(speckle, [s, x], mode="mirror") for s in sources])
    (found,) = splitbox.each("dic", [(stack, {"motions": "affine", "subset": 31, "step": 10})])
    for frame, size in (1, 12), (2, 20):
        right = size * neck(found["subsets/y"])[:, None]
        error = np.hypot(found["subsets/u"][frame], found["subsets/v"][frame] - right)
        assert np.isfinite(error).mean() >= 0.9
        # An affine subset misses a curved field by half its curvature times its variance.
        curvature = size * 0.77 / 40**2
        assert np.nanmax(error) < 0.5 * curvature * 31**2 / 12 * 1.6


def between(found, name, x, y):
    """A map at places that lie between its centres."""
    axes = found["subsets/y"], found["subsets/x"]
    return RegularGridInterpolator(axes, found[f"subsets/{name}"][0])((y, x))
