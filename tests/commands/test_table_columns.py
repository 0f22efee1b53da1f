"""Tables whose columns have meanings: shifts, poses and power spectra."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import read_all

# The frames move by (dx, dy) = (2, -1) and (0, 3). Each text has the warning that it earns.
SHIFTS = {
    "2 -1\n0 3\n": None,
    "2,-1\n0,3\n": None,
    "# dy dx\n-1 2\n3 0\n": None,
    "# dy dx\n-1,2\n3,0\n": None,
    "# dy,dx\n# in pixels\n-1 2\n3 0\n": None,
    "% columns: Y X\n-1 2\n3 0\n": None,
    "-1 2 # dy dx\n3 0\n": None,
    "dy;dx\npx;px\n-1,0;2,0\n3,0;0,0\n": None,
    "Drift of plate 7\nshift_y [px]\tshift_x [px]\n-1\t2\n3\t0\n": None,
    "yShift (px) xshift (px)\n-1 2\n3 0\n": None,
    "row,col\n-1,2\n3,0\n": None,
    "Δy,Δx\n-1,2\n3,0\n": None,
    "frame,dy,dx\n1,-1,2\n2,3,0\n": None,
    "Unnamed: 0,v,u\n0,-1,2\n1,3,0\n": None,
    ",dy,dx\n7,-1,2\n9,3,0\n": None,
    ",0,1\n0,2,-1\n1,0,3\n": None,
    '"dy" "dx"\n"a.tif" -1 2\n"b.tif" 3 0\n': None,
    "   dy  dx\n0  -1   2\n1   3   0\n": None,
    "# one row for each frame, and a column for each axis\n2 -1\n0 3\n": None,
    "# 2 rows, 2 columns\n2 -1\n0 3\n": None,
    "Shift in Y,Shift in X\n-1,2\n3,0\n": None,
    "# stage_y stage_x\n-1 2\n3 0\n": None,
    "dy dx\n-- --\n-1 2\n3 0\n": None,
    "dx and dy in pixels\n2 -1\n0 3\n": None,
    "Drift of plate B\n2 -1\n0 3\n": "'Drift of plate B' as a title",
    "# y drift\n2 -1\n0 3\n": None,
    "x,y,dx,dy\n50,60,2,-1\n50,60,0,3\n": "these columns are not used: 'x', 'y'",
    "axis-0,axis-1\n2,-1\n0,3\n": "reads 'axis-0' as dx, 'axis-1' as dy",
    "# dy is down and dx is right\n2 -1\n0 3\n": "mentions them in another order",
}

POSES = [[0.5, 1.5, 0.2, 0.5], [1.5, -1, 0.4, 0.5]]
WEIGHTED = [[0.5, 1.5, 0.2, 0.25], [1.5, -1, 0.4, 0.75]]
POSE_TABLES = {
    '"","tx","ty","angle"\n"1",0.5,1.5,0.2\n"2",1.5,-1,0.4\n': (POSES, None),
    '"tx" "ty" "angle"\n"1" 0.5 1.5 0.2\n"2" 1.5 -1 0.4\n': (POSES, None),
    "tx ty angle\n1 0.5 1.5 0.2\n2 1.5 -1 0.4\n": (POSES, None),
    ",tx,ty,angle\n0,0.5,1.5,0.2\n1,1.5,-1,0.4\n": (POSES, None),
    ",tx,ty,angle\n0.0,0.5,1.5,0.2\n0.01,1.5,-1,0.4\n": (POSES, None),
    "\tangle\ttx\tty\n0.5\t0.2\t0.5\t1.5\n0.7\t0.4\t1.5\t-1\n": (POSES, None),
    ",tx,ty,angle\n2020-01-01 00:00,0.5,1.5,0.2\n2020-01-01 00:01,1.5,-1,0.4\n": (POSES, None),
    "tx,ty,angle,\n0.5,1.5,0.2,1\n1.5,-1,0.4,3\n": (WEIGHTED, "reads '' as weight"),
    "# x and y, then the angle\n0.5 1.5 0.2 1\n1.5 -1 0.4 3\n": (WEIGHTED, "other columns"),
    "# tx ty angle\n0.5 1.5 0.2 1\n1.5 -1 0.4 3\n": (WEIGHTED, "other columns"),
    "# t x y theta\n0.1 0.5 1.5 0.2\n0.2 1.5 -1 0.4\n": (POSES, None),
    "tx,ty,angle,time (ms)\n0.5,1.5,0.2,1\n1.5,-1,0.4,3\n": (POSES, None),
    "# w rotation[deg] dy dx\n1 0.2 1.5 0.5\n3 0.4 -1 1.5\n": (WEIGHTED, None),
    "tx,ty,angle,share\n0.5,1.5,0.2,1\n1.5,-1,0.4,3\n": (WEIGHTED, "reads 'share' as weight"),
    "0,2,3,1\n1,4,5,1\n": ([[0, 2, 3, 0.5], [1, 4, 5, 0.5]], "counts the rows, and is read as tx"),
}
PSF = {"command": "psf", "image-shape": "20,20", "size": 15, "grid": "1,1", "basis": True}
ICS = {"command": "ics", "hires-dim": 8, "box-len": 50, "fields": "deltak"}


def run_on_tables(splitbox, step, key, causes, **options):
    """Runs a step on each text, checks its warnings, and returns its datasets."""
    steps = [step | {key: f"{i}.txt", "output": f"{i}.h5"} for i in range(len(causes))]
    for each, text in zip(steps, causes):
        Path(each[key]).write_text(text, "utf-8")
    Path("steps.yml").write_text(json.dumps(steps))
    done = splitbox.attempt("run", "steps.yml", **options)
    assert done.returncode == 0, done.stderr
    for each, (text, cause) in zip(steps, causes.items()):
        warnings = [line for line in done.stderr.splitlines() if f"warning: {each[key]}:" in line]
        assert [cause in warning for warning in warnings] == [True] * bool(cause), text
    return [read_all(each["output"]) for each in steps]


def test_shifts(splitbox):
    stack, right = np.zeros((2, 2, 9, 9), "f4")
    stack[:, 4, 4] = right[0, 3, 6] = right[1, 7, 4] = 1
    np.save("a.npy", stack)
    step = {"command": "shift", "input": "a.npy"}
    for text, found in zip(SHIFTS, run_on_tables(splitbox, step, "shifts", SHIFTS, ranks=2)):
        np.testing.assert_array_equal(found["shifted"], right, text)


def test_poses(splitbox):
    causes = {text: cause for text, (_, cause) in POSE_TABLES.items()}
    for text, found in zip(causes, run_on_tables(splitbox, PSF, "poses", causes)):
        assert found["poses"].tolist() == POSE_TABLES[text][0], text


def test_power_spectra(splitbox):
    spectra = {
        "0.01 2\n10 30\n": None,
        "# P k\n2 0.01\n30 10\n": None,
        "# P(k) at z=0\n#  1:k (h/Mpc)   2:P (Mpc/h)^3\n0.01 2\n10 30\n": None,
        '"","P(k)","k/h"\n"1",2,0.01\n"2",30,10\n': None,
        ",P\n0.01,2\n10,30\n": "reads '' as k",
        "k,error,Pk\n0.01,1,2\n10,1,30\n": "not used: 'error'",
        "# k[1/Mpc]\tP[Mpc^3]\n0.01\t2\n10\t30\n": "but k is read in h/Mpc; see --power-units",
    }
    plain, *others = run_on_tables(splitbox, ICS, "power-spectrum", spectra)
    for found in others:
        np.testing.assert_array_equal(found["input_power"], plain["input_power"])


REFUSALS = {
    "# shifts (dy, dx) in pixels\n1 0\n": "suggests another order of columns than 'dx dy'",
    "frame,shift\n1,0\n": "has no column for dx",
    "dy,other\n1,0\n": "has no column for dx",
    "a_x,b_x,y\n1,0,2\n": "both 'a_x' and 'b_x' may be dx",
    "dx (µm),dy (µm)\n1,0\n": "dx must be in pixels",
    "tx ty angle\n0.0 1.5 0.5 0.2\n0.01 0.5 1 0.3\n": "has 3 names for 4 columns",
    "# tx ty angle weight\n1 0 2\n": "has 4 names for 3 columns",
    "angle,tx\n2,0.5,1\n": "has 2 names for 3 columns",
    "tx,ty,angle_rad\n1,0,0.1\n": "angle must be in degrees",
}


@pytest.mark.parametrize("text", REFUSALS)
def test_a_header_that_leaves_doubt_is_refused(splitbox, text):
    Path("a.txt").write_text(text, "utf-8")
    np.save("a.npy", np.ones((1, 4, 4)))
    psf = "psf --image-shape=20,20 --size=5 --grid=1,1 --poses=a.txt"
    line = psf if "angle" in text else "shift a.npy --shifts=a.txt"
    assert REFUSALS[text] in splitbox.refuses(*line.split(), "-o", "out.h5")


def test_cubic_interpolation_of_whole_pixels_gets_a_warning(splitbox):
    np.save("a.npy", np.ones((2, 4, 4)))
    step = {"command": "shift", "input": "a.npy", "interp": "cubic"}
    steps = [step | {"dy": dy, "output": f"{dy}.h5"} for dy in (1, 1.5)]
    Path("steps.yml").write_text(json.dumps(steps))
    assert splitbox.attempt("run", "steps.yml").stderr.count("--interp: has no effect") == 1
