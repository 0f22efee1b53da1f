"""splitbox-plot draws the right data, under the right labels."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import random, read_all
from splitbox_analysis import grating, plot, slices


def panels(*names, item=(0,), limits=None):
    figure = plot.figure([Path(name) for name in names], item, limits)
    return [axes for axes in figure.axes if axes.get_title()]


def test_cosmological_figures(splitbox):
    splitbox.run(
        [
            {"command": "ics", "hires-dim": [16, 24, 32], "box-len": 40, "output": "ics.h5"},
            {"command": "perturb", "input": "ics.h5", "redshift": [9, 6], "output": "z.h5"},
            {"command": "power", "input": "ics.h5", "output": "power.h5"},
        ]
    )
    ics, power = read_all("ics.h5"), read_all("power.h5")
    density, displacement = panels("ics.h5", item=[8])
    assert np.array_equal(density.images[0].get_array(), ics["hires_density"][8])
    assert np.array_equal(displacement.images[0].get_array(), ics["lowres_vy"][2])
    assert density.images[0].get_extent() == displacement.images[0].get_extent() == [0, 80, 0, 60]
    assert (density.get_xlabel(), density.get_ylabel()) == ("z [Mpc]", "y [Mpc]")

    _, velocity, spectrum, ratio = panels("z.h5", "power.h5", item=[1, 3])
    assert np.array_equal(velocity.images[0].get_array(), read_all("z.h5")["velocity_z"][1, 3])
    assert velocity.get_title().endswith("redshift 6")
    assert (spectrum.get_xlabel(), spectrum.get_ylabel()) == ("k [1/Mpc]", "P(k) [Mpc³]")
    assert np.array_equal(spectrum.lines[-1].get_ydata(), power["power"])
    band = ratio.collections[0].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx(1 + np.sqrt(2 / power["modes"].min()))


def test_the_peak_of_a_large_spectrum_is_at_its_frequency(splitbox):
    grating.make(Path("a.npy"), 2100, (-421, 631))
    fft = {"command": "fft", "input": "a.npy"}
    splitbox.run([fft | {"output": "whole.h5"}, fft | {"output": "half.h5", "real": True}])
    for name in ("whole.h5", "half.h5"):
        (axes,) = panels(name)
        x, y = axes.lines[0].get_xydata()[0]
        assert (abs(x), y * np.sign(x)) == pytest.approx((631 / 2100, -421 / 2100), abs=2e-3)
        assert axes.images[0].get_array().max() == pytest.approx(2100**2 / 2, rel=1e-5)


def test_every_other_output_has_a_figure(splitbox):
    np.save("stack.npy", random((3, 8, 9), "f4"))
    np.save("zeros.npy", np.zeros((4, 4)))
    stack = {"input": "stack.npy"}
    steps = [
        {"command": "fft", "dims": 1, **stack},
        {"command": "fft", "inverse": True, **stack},
        {"command": "fft", "input": "zeros.npy"},
        {"command": "power", "input": "zeros.npy"},
        {"command": "filter", "gaussian": 1, **stack},
        {"command": "filter", "gaussian": 1, "select": "0,0", **stack},
        {"command": "ics", "hires-dim": 8, "box-len": 9, "fields": "deltak"},
    ]
    splitbox.run([step | {"output": f"{index}.h5"} for index, step in enumerate(steps)])
    drawn = panels(*(f"{index}.h5" for index in range(len(steps))))
    assert len(drawn) == len(steps)
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in drawn)


def test_colour_bars_show_what_they_clip(splitbox):
    spiked = random((40, 50), "f4")
    spiked[3, 4] = 50
    np.save("spiked.npy", spiked)
    np.save("bright.npy", 10 + spiked)
    np.save("flat.npy", np.ones((8, 8)))
    np.save("kernel.npy", np.ones((3, 3)) / 9)
    steps = [
        {"command": "smooth", "input": "spiked.npy", "sigma": 0.3, "output": "signed.h5"},
        {"command": "fft", "input": "flat.npy", "output": "spectrum.h5"},
        {"command": "smooth", "input": "bright.npy", "sigma": 0.3, "output": "sharp.h5"},
        {"command": "blur", "input": "sharp.h5", "psf": "kernel.npy", "output": "blurred.h5"},
    ]
    splitbox.run(steps)
    names = [step["output"] for step in steps]
    ends = {(0, 0): "neither", (1, 0): "min", (0, 1): "max", (1, 1): "both"}
    chosen = {"smoothed": (-20, 20), "spectrum": (1, 10), "blurred": (10, 99), "detail": (0, 99)}
    for limits, rights in [
        (None, ["both", "min", "neither", "neither", "both", "both"]),
        (chosen, ["max", "both", "max", "min", "neither", "neither"]),
    ]:
        images = [axes.images[0] for axes in panels(*names, limits=limits)]
        images[0].figure.savefig("bars.png")
        assert [image.colorbar.extend for image in images] == rights
        for image, right in zip(images, rights):
            values, (low, high) = image.get_array(), image.get_clim()
            assert ends[values.min() < low, values.max() > high] == right
            span = f"clipped: data span {values.min():.3g} to {values.max():.3g}"
            assert (span in image.colorbar.ax.get_ylabel()) == (right != "neither")
    assert [image.get_clim() for image in images[:4]] == [(-20, 20), (1, 10), (-20, 20), (10, 99)]
    with pytest.raises(plot.PlotError, match="must be positive"):
        panels("spectrum.h5", limits={"spectrum": (0, 1)})


def test_labels_of_k_do_not_overprint(tmp_path):
    rng = np.random.default_rng(0)
    names = []
    for index, span in enumerate([1.2, 3, 9.9, 10.1, 11, 14, 30, 99, 101, 3000]):
        names.append(tmp_path / f"{index}.h5")
        k = np.geomspace(1, span, 9) * 10 ** rng.uniform(-5, 3)
        with h5py.File(names[-1], "w") as file:
            file.update(k=k, power=k**-2, modes=np.ones(9))
            file.attrs.update(command="power", main="power")
    drawn = panels(*names)
    drawn[0].figure.draw_without_rendering()
    for axes in drawn:
        low, high = axes.get_xlim()
        labels = [label for label in axes.get_xticklabels(which="both") if label.get_text()]
        boxes = [one.get_window_extent() for one in labels if low <= one.get_position()[0] <= high]
        boxes.sort(key=lambda box: box.x0)
        assert len(boxes) >= 2
        assert all(left.x1 + 5 < right.x0 for left, right in zip(boxes, boxes[1:]))


def test_large_planes_are_averaged_in_blocks(splitbox):
    plane = random((2049, 1026), "f8")
    with h5py.File("a.h5", "w") as file:
        image = slices.read_plane(file.create_dataset("a", data=plane[None]), (0,), np.asarray)
    np.testing.assert_allclose(image, plane.reshape(683, 3, 513, 2).mean(axis=(1, 3)), atol=1e-15)


def test_command_line(splitbox, monkeypatch, capsys):
    splitbox("ics", "--hires-dim=8", "--box-len=9", "-o", "a.h5")
    h5py.File("other.h5", "w").close()
    monkeypatch.setattr(
        sys,
        "argv",
        ["splitbox-plot", "a.h5", "-o", "a.png", "--limits", "hires_density,lowres_vy=-1,2"],
    )
    plot.main()
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")

    Path("link.png").symlink_to("a.h5")
    Path("folder.png").mkdir()
    for line, cause in [
        ("none.h5 -o b.png", "no such file"),
        ("other.h5 -o b.png", "is not an output of"),
        ("a.h5 -o b.png --item 8", "[8] is outside /hires_density"),
        ("a.h5 -o b.png --limits eyy=0,1", "called eyy; the figure has hires_density, lowres_vy"),
        ("a.h5 -o b.png --limits hires_density=2,1", "the lower one first"),
        ("a.h5 -o b.png --limits hires_density=0,inf", "two finite numbers"),
        ("a.h5 -o b.png --limits 0,1", "is not NAME=LOW,HIGH"),
        ("a.h5 -o a.h5", "must end in .png"),
        ("a.h5:/hires_density -o b.png", "give a whole file"),
        ("a.h5 -o link.png", "link.png: is an input"),
        ("none.h5 -o folder.png", "folder.png: is a folder"),
    ]:
        monkeypatch.setattr(sys, "argv", ["splitbox-plot", *line.split()])
        with pytest.raises(SystemExit, match="2"):
            plot.main()
        assert cause in capsys.readouterr().err
    assert not Path("b.png").exists()

    for name, cause in ("none.h5", "No such file or directory"), ("a.h5", "has no /spectrum"):
        monkeypatch.setattr(sys, "argv", ["splitbox-grating", "peak", name])
        with pytest.raises(SystemExit, match="2"):
            grating.main()
        assert capsys.readouterr().err.startswith(f"splitbox-grating: {name}: {cause}")
