"""The examples in inputs/ whose results are known, from their files to their figures.

test_manual.py follows every parameter file that is not named here.
"""

from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import tifffile
from matplotlib.image import imread
from scipy import ndimage, signal
from test_plot import panels

import blurs
import manual
import regions
import stacks
from harness import ROOT, assert_close, random, read, read_all
from reader import Reader
from splitbox_analysis import grating


def follow(splitbox, example, ranks=1):
    reader = Reader(splitbox, ranks)
    reader.follow(manual.examples(ROOT / "inputs" / example))
    assert reader.warnings == []


@contextmanager
def then_follow(splitbox, example):
    """Where published data is absent, the example runs on stand-ins before the test is skipped."""
    try:
        yield
    finally:
        follow(splitbox, example, ranks=3)


def follow_on(splitbox, data, folder, example):
    with then_follow(splitbox, example):
        Path(folder).symlink_to(data(folder))


def kerr_frames(folder=Path("moke")):
    return np.round([imread(path) * 65535.0 for path in sorted(folder.glob("*.png"))])


def test_a_domain_grows_outward(splitbox, data):
    follow_on(splitbox, data, "moke", "domain_growth.yml")
    found, smoothed = read_all("domain.h5"), read("moke_smoothed.h5")
    assert_close(
        smoothed, ndimage.gaussian_filter(kerr_frames(), (0, 3, 3), mode="nearest"), "single"
    )
    switch, _ = stacks.switchtime(smoothed, {"half-width": 2, "edge": "nearest"})
    np.testing.assert_array_equal(
        found["switch"][found["switch"] >= 0], switch[found["switch"] >= 0]
    )
    stacks.assert_table(found, stacks.avalanches(found["switch"]))

    # One ring for each pair of frames, each larger than the one before, round one centre.
    rings = np.flatnonzero(found["avalanches/area"] > 1000)[::-1]
    assert found["avalanches/frame"][rings].tolist() == list(range(8))
    assert (np.diff(found["avalanches/area"][rings]) > 0).all()
    assert np.ptp(found["avalanches/x"][rings]) < 25
    # The manual quotes these figures, so a change to the threshold must show here.
    specks = np.delete(found["avalanches/area"], rings)
    assert 110 < len(specks) < 130
    assert specks.max() < 50

    switch_map, _, growth, sizes = panels("domain.h5")
    np.testing.assert_array_equal(switch_map.images[0].get_array().filled(-1), found["switch"])
    np.testing.assert_array_equal(growth.patches[0].get_data().values, found["area"])
    assert sizes.lines[0].get_xydata()[-1].tolist() == [found["avalanches/area"].max(), 1]


def test_masked_patches_of_a_scan(splitbox, data):
    nibabel = pytest.importorskip("nibabel")
    follow_on(splitbox, data, "mri", "mri_patches.yml")
    magnitude = nibabel.load("mri/Mag.nii.gz").get_fdata().transpose(2, 0, 1, 3)
    radians = nibabel.load("mri/Phase.nii").dataobj.get_unscaled().transpose(2, 0, 1, 3)
    mask, found = magnitude[..., 0] >= 3e-4, read_all("patches.h5")
    right = stacks.patches(magnitude * np.exp(1j * radians), mask=mask, border="drop")
    np.testing.assert_array_equal(found["centres"], right["centres"])
    assert_close(found["patches"], right["patches"], "single")

    mosaic, _, centres = panels("patches.h5", item=[20, 2])
    first = np.argmax(found["centres"][:, 0] == 20)
    patch = np.hypot(*found["patches"][first, :, :, 2].transpose(2, 0, 1))
    np.testing.assert_allclose(mosaic.images[0].get_array()[:11, :11], patch, 1e-6)
    assert centres.get_title() == f"{mask[20, 5:-5, 5:-5].sum()} centres in slice 20"


def test_nuclei(splitbox, data):
    follow_on(splitbox, data, "microscopy", "nuclei.yml")
    found, options = read_all("nuclei.h5"), {"invert": True, "min-depth": 2, "min-value": 40}
    np.testing.assert_array_equal(
        found["labels"], regions.watershed(read("nuclei_smoothed.h5"), options)
    )
    assert 280 < found["count"][0] < 330

    _, labels, areas, outlines = panels("nuclei_smoothed.h5", "nuclei.h5")
    np.testing.assert_array_equal(labels.images[0].get_array().mask, found["labels"] == 0)
    assert sum(bar.get_height() for bar in areas.patches) == found["count"][0]
    drawn = ~outlines.images[1].get_array().mask
    assert len(np.unique(found["labels"][drawn])) == found["count"][0]

    (raw,) = splitbox.each("watershed", [("microscopy/nuclei.tif", {})], ranks=5)
    assert raw["count"] == 8435


def test_edges(splitbox, data):
    follow_on(splitbox, data, "moke", "edges.yml")
    right = stacks.sobel(read("aligned_smoothed.h5"), "l2", 0.04, "uint8")
    np.testing.assert_array_equal(tifffile.imread("edges.tif"), right, strict=True)
    moved = ndimage.shift(kerr_frames()[4], (0.3, -1.5), mode="nearest")
    aligned, edges = panels("aligned.h5", "edges.h5", item=[4])
    assert_close(aligned.images[0].get_array(), moved, "single")
    np.testing.assert_array_equal(edges.images[0].get_array(), right[4])


def test_strain_round_a_hole(splitbox, data):
    follow_on(splitbox, data, "dic", "tensile_test.yml")
    found = read_all("strain.h5")
    assert found["strain"][0, 1] == pytest.approx(0.008, abs=3e-4)
    eyy, x, y = found["subsets/eyy"][0], found["subsets/x"], found["subsets/y"]
    assert np.isnan(eyy[y == 540, x == 195])
    assert min(eyy[y == 540, x == 130], eyy[y == 540, x == 260]) > 1.5 * np.nanmedian(eyy)
    assert eyy[y == 470, x == 195] < 0.3 * np.nanmedian(eyy)

    u, _, _, drawn, _ = panels("strain.h5")
    np.testing.assert_array_equal(drawn.images[0].get_array().filled(np.nan), 100 * eyy)
    assert u.images[0].get_extent()[:2] == [x[0] - 2.5, x[-1] + 2.5]
    assert drawn.images[0].colorbar.extend == "both"
    assert f"to {100 * np.nanmax(eyy):.3g}" in drawn.images[0].colorbar.ax.get_ylabel()
    whole = panels("strain.h5", limits={"eyy": (0, 2.5)})[3].images[0]
    assert (whole.get_clim(), whole.colorbar.extend) == ((0, 2.5), "neither")


def test_a_drifting_microscope(splitbox, data):
    with then_follow(splitbox, "drifting_domain.yml"):
        frames, drift = kerr_frames(data("moke")), np.arange(9)[:, None] * [2, -1]
        Path("moke").mkdir()
        for index, (frame, (dx, dy)) in enumerate(zip(frames, drift)):
            tifffile.imwrite(f"moke/{index}.tif", np.roll(frame, (dy, dx), (0, 1)).astype("u2"))
    np.testing.assert_allclose(read("drift.h5"), drift, atol=0.05)
    shifts, _ = panels("drift.h5")
    assert [line.get_label() for line in shifts.lines] == ["x", "y"]
    np.testing.assert_array_equal(shifts.lines[1].get_ydata(), read("drift.h5")[:, 1])

    smoothed = ndimage.gaussian_filter(frames, (0, 3, 3), mode="nearest")
    right, _ = stacks.switchtime(smoothed, {"half-width": 2, "edge": "nearest"})
    found = read("steady_domain.h5")[20:-20, 20:-30]
    assert np.mean((found == right[20:-20, 20:-30])[found >= 0]) > 0.99


def test_camera_shake(splitbox, data):
    follow_on(splitbox, data, "microscopy", "camera_shake.yml")
    sharp, shaken, restored = (
        tifffile.imread("microscopy/nuclei.tif"),
        read("shaken.h5"),
        read("restored.h5"),
    )
    assert np.std(restored - sharp) < 0.5 * np.std(shaken - sharp)

    *_, before, after, mosaic = panels("shaken.h5", "restored.h5", "shake_psf.h5")
    left, right, bottom, top = after.images[0].get_extent()
    np.testing.assert_array_equal(before.images[0].get_array(), shaken[top:bottom, left:right])
    assert before.images[0].get_clim() == after.images[0].get_clim()
    np.testing.assert_array_equal(
        mosaic.images[0].get_array()[26:51, 52:77], read("shake_psf.h5")[1, 2]
    )


def test_touching_cells(splitbox):
    # In micrometres. The first three balls overlap in a chain, and the last lies apart.
    centres = np.array([[8, 8, 8], [9, 9, 18.8], [8, 18.6, 20], [9, 21, 7]])
    radii, voxel = np.array([6, 5.5, 4.8, 4.2]), np.array([0.29, 0.26, 0.26])
    places = np.moveaxis(np.indices((60, 108, 108)), 0, -1) * voxel
    balls = np.any([np.linalg.norm(places - c, axis=-1) < r for c, r in zip(centres, radii)], 0)
    assert ndimage.label(balls)[1] == 2
    photons = np.random.default_rng(0).poisson(np.where(balls, 1000, 200))
    tifffile.imwrite("monolayer.tif", photons.astype("u2"))

    follow(splitbox, "touching_cells.yml", ranks=3)
    assert {path.name for path in Path().glob("*.h5")} == {"monolayer.h5", "cells.h5"}
    table = np.sort(np.genfromtxt("cells.csv", delimiter=",", names=True), order="volume")[::-1]
    np.testing.assert_allclose(table["volume"], 4 / 3 * np.pi * radii**3, rtol=0.05)
    np.testing.assert_allclose(np.c_[table["z"], table["y"], table["x"]] * voxel, centres, atol=0.1)
    np.testing.assert_allclose(table["mean"], 1000, rtol=0.05)

    *_, sizes, outlines, _, _ = panels("monolayer.h5", "cells.h5", item=())
    assert sum(bar.get_height() for bar in sizes.patches) == 4
    assert sizes.get_xlabel() == "volume [µm³]"
    np.testing.assert_array_equal(outlines.images[0].get_array(), photons[30])


def test_deconvolved_beads(splitbox):
    # The PSF widens away from the focus, and is lopsided, so that a mirrored one would show.
    z, y, x = np.ogrid[-6:7, -8:9, -8:9]
    variance = 2 + z**2 / 4
    psf = np.exp(-(z**2) / 12 - (y**2 + (x - z / 2) ** 2) / (2 * variance)) / variance
    psf *= 1 + 0.5 * np.tanh(y)
    # The first two beads are too close to be told apart in the stack.
    places, light = [(12, 20, 14), (12, 20, 17), (9, 10, 28), (15, 30, 28)], [2e5, 2e5, 1e5, 3e5]
    beads = np.zeros((24, 40, 42))
    beads[tuple(np.transpose(places))] = light
    expected = 2 + signal.fftconvolve(beads, psf / psf.sum(), "same")
    photons = np.random.default_rng(0).poisson(expected)
    tifffile.imwrite("dapi.tif", photons.astype("u2"))
    tifffile.imwrite("dapi_psf.tif", psf.astype("f4"))

    def peaks(volume):
        is_peak = volume == ndimage.maximum_filter(volume, 3)
        return sorted(map(tuple, np.argwhere(is_peak & (volume > volume.max() / 20))))

    follow(splitbox, "deconvolution.yml", ranks=3)
    sharp = read("dapi_sharp.h5")
    assert len(peaks(expected)) == 3
    assert peaks(sharp) == sorted(places)
    gathered = 27 * ndimage.uniform_filter(sharp, 3)[tuple(np.transpose(places))]
    np.testing.assert_allclose(gathered, light, rtol=0.05)
    assert_close(read("dapi_model.h5"), blurs.blur_volumes(sharp, psf), "single")

    before, _, _, after, side, _ = panels("dapi_raw.h5", "dapi_sharp.h5", item=())[:6]
    np.testing.assert_array_equal(before.images[0].get_array(), photons[12])
    np.testing.assert_array_equal(after.images[0].get_array(), sharp[12])
    assert side.get_title() == "deblurred[:, 20, :] at y = 2.6 µm"


def test_the_vlbi_band(splitbox):
    tone = np.cos(2 * np.pi * 400 / 2496 * np.arange(39 * 32768)).reshape(39, -1)
    np.save("swarm.npy", np.pad(np.fft.rfft(tone), ((0, 0), (0, 15))))
    follow(splitbox, "vlbi.yml")
    samples, spectrum = panels("vlbi.h5")
    time, value = samples.lines[0].get_data()
    np.testing.assert_allclose(value, np.cos(2 * np.pi * 250 * time), atol=1e-5)
    frequency, density = spectrum.lines[0].get_data()
    assert frequency[density.argmax()] == 250
    assert density.sum() * frequency[1] == pytest.approx(0.5, 1e-4)


def test_similar_molecules(splitbox, data):
    follow_on(splitbox, data, "smiles", "molecules.yml")
    found = read_all("similar.h5")
    assert (found["reference_names"][0], found["query_names"][0]) == (b"CHEMBL207525", b"1")
    assert found["neighbours/offset"][-1] == found["histogram"][:, 40:].sum() > 0
    best, pairs = panels("similar.h5")
    assert [patch.get_data().values.sum() for patch in best.patches] == [100] * 3
    assert pairs.patches[0].get_data().values.sum() == 100 * 4999


def test_a_mass_matrix(splitbox):
    field, mass, jacobians = (random(shape, "f8") for shape in [(3, 50, 10), (10, 10), (50,)])
    np.save("field.npy", field)
    np.savetxt("mass.txt", mass)
    np.save("jacobians.npy", jacobians)
    follow(splitbox, "mass_matrix.yml")
    (axes,) = panels("weighted.h5", item=[2])
    assert_close(axes.images[0].get_array(), field[2] @ mass.T * jacobians[:, None], "double")


@pytest.mark.parametrize("example", ["grating.yml", "round_trip.yml"])
def test_a_grating(splitbox, example):
    follow(splitbox, example, ranks=2)
    index, magnitude = grating.peak(Path("spectrum.h5"))
    assert index == (100, 300)
    assert magnitude == pytest.approx(np.load("grating.npy").size / 2, rel=1e-5)
