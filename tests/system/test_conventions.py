"""What all commands have in common: the form of their help, and what their outputs say."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import random, read_attributes
from workloads import BOXES, STREAMS, make_inputs, step

COMMANDS = [*BOXES, *STREAMS]
WITHOUT = {"psf": {"select"}, "perturb": {"select", "channel"}, "lingo": {"select", "channel"}}
WITHOUT |= {"deposit": {"channel"}}

UNIVERSE = {"seed": 2**64 - 1, "redshift": 0, "hubble": 0.7, "omega_m": 0.3, "omega_b": 0.04}
GRID = {"box_len": 33.3, "length_unit": b"m", "sample_rate": 4}
MAPS = dict.fromkeys(("subsets/u", "subsets/v", "subsets/y", "subsets/x"), "px")
ICS = UNIVERSE | {"box_len": 50, "length_unit": b"Mpc"}


def table(name):
    return {f"{name}/area": "px^2", f"{name}/y": "px", f"{name}/x": "px"}


REGIONS = table("regions") | {f"regions/{name}": "px" for name in ("y0", "x0", "y1", "x1")}
# The root attributes, and the datasets with units, for an input in K that has UNIVERSE and GRID.
OUTPUTS = {
    "ics": (
        {name: value for name, value in ICS.items() if name != "redshift"},
        {f"lowres_v{axis}{order}": "Mpc" for axis in "xyz" for order in ("", "_2LPT")}
        | {"input_power": "1/Mpc, Mpc^3"},
    ),
    "perturb": (ICS | {"redshift": 8}, {"velocity_z": "Mpc/s"}),
    "particles": (
        ICS | {"redshift": 30},
        {"PartType1/Coordinates": "Mpc", "PartType1/Velocities": "km/s"}
        | {"PartType1/Masses": "1e10 Msun"},
    ),
    "power": (
        UNIVERSE | {"box_len": 33.3, "length_unit": b"m"},
        {"power": "(K)^2 m^3", "k": "1/m"},
    ),
    "deposit": (UNIVERSE | {"box_len": 33.3, "length_unit": b"m"}, {}),
    "filter": (UNIVERSE | GRID, {"filtered": "K"}),
    "sobel": (UNIVERSE | GRID, {"edges": "K"}),
    "smooth": (UNIVERSE | GRID, {"smoothed": "K"}),
    "shift": (UNIVERSE | GRID, {"shifted": "K"}),
    "switchtime": (
        UNIVERSE,
        {"height": "K", "threshold": "K", "area": "px^2"} | table("avalanches"),
    ),
    "watershed": (UNIVERSE | GRID, REGIONS),
    "label": (UNIVERSE | GRID, REGIONS | {"regions/mean": "K", "regions/max": "K"}),
    "distance": (UNIVERSE | GRID, {"distance": "px"}),
    "correct": (UNIVERSE | GRID, {"corrected": "K"}),
    "patches": (UNIVERSE, {"patches": "K"}),
    "dic": (UNIVERSE, {"coefficients": "px, degrees, %, %, px", "rotation": "degrees"} | MAPS),
    "psf": ({}, {"poses": "px, px, degrees, 1"}),
    "blur": (UNIVERSE | GRID, {"blurred": "K"}),
    "deblur": (UNIVERSE | GRID, {"deblurred": "K"}),
    "resample": (UNIVERSE | {"sample_rate": 3}, {"series": "K"}),
    "elementop": (UNIVERSE, {}),
    "lingo": ({}, {}),
    "fft": (UNIVERSE | GRID, {"spectrum": "K"}),
    "convert": (UNIVERSE | GRID, {"data": "K"}),
}
CHANGES = {
    "ics": {"seed": 2**64 - 1, "hubble": 0.7, "omega-m": 0.3, "omega-b": 0.04},
    "power": {"input": "stack.npy"},
    "filter": {"input": "stack.npy"},
    "deposit": {"input": "elements.npy", "select": ":"},
    "label": {"intensity": "for_label.h5"},
    "dic": {"motions": "x,r,exx,z,vyy"},
}
CHANGES["particles"] = CHANGES["ics"]


def labelled(path, array, **attributes):
    with h5py.File(path, "w") as file:
        file.create_dataset("data", data=array).attrs["units"] = "K"
        file.attrs.update(attributes)
    return path


def passed_on(path):
    return {name: value for name, value in read_attributes(path).items() if name in UNIVERSE | GRID}


def units_in(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {n: file[n].attrs["units"].decode() for n in names if "units" in file[n].attrs}


def test_outputs(splitbox):
    make_inputs(frames=24)
    steps = [step(splitbox, name, memory="64M", **CHANGES.get(name, {})) for name in COMMANDS]
    for each in steps:
        if str(each.get("input")).endswith(".npy"):
            array = np.load(each["input"])
            each["input"] = labelled(f"for_{each['output']}", array, **UNIVERSE, **GRID)
    splitbox.run(steps, ranks=2)
    assert {name: (passed_on(f"{name}.h5"), units_in(f"{name}.h5")) for name in COMMANDS} == OUTPUTS


def test_only_what_still_holds_is_passed_on(splitbox):
    grid = GRID | {"box_len": 32}
    real = labelled("real.h5", random((16, 8, 8), "f4"), **grid)
    modes = labelled("modes.h5", random((16, 8, 8), "c8"), **grid)
    odd = labelled("odd.h5", random((8, 8), "f4"), seed=-1, redshift=[7, 8], hubble="Planck")
    half = {"box_len": 16, "length_unit": b"m"}
    cases = [
        ({"command": "sobel", "input": real, "select": ":8"}, half),
        ({"command": "fft", "input": real, "select": "3"}, half),
        ({"command": "convert", "input": real, "select": ":8:2,::2,::2"}, half),
        ({"command": "convert", "input": real, "select": "::2"}, {}),
        ({"command": "convert", "input": real, "axes": "2,1,0"}, half),
        ({"command": "convert", "input": modes, "axes": "2,1,0"}, {}),
        ({"command": "fft", "input": modes, "inverse": True, "select": ":8"}, {}),
        ({"command": "power", "input": real, "box-len": 5}, {"box_len": 5}),
        ({"command": "sobel", "input": odd}, {}),
    ]
    splitbox.run([each | {"output": f"{index}.h5"} for index, (each, _) in enumerate(cases)])
    assert [passed_on(f"{i}.h5") for i in range(len(cases))] == [right for _, right in cases]


def test_help(splitbox):
    overview = splitbox("help").split("Commands:\n\n")[1]
    subjects = [group.splitlines() for group in overview.split("\n\n")]
    assert all(heading[0].isupper() and lines for heading, *lines in subjects)
    # A summary that took a second line would add a word to this list.
    listed = [line.split()[0] for _, *lines in subjects for line in lines]
    assert sorted(listed) == sorted(COMMANDS)
    value_names = {}
    for command in COMMANDS:
        usage, text = splitbox("help", command).split("\n", 1)
        assert re.fullmatch(rf"usage: splitbox {command} .+ -o OUT\.h(df)?5\S* \[options\]", usage)
        assert max(map(len, text.splitlines())) < 80, command
        entries = re.findall(r"^  (?:-o, )?--(\S+)(?: (\S+))?((?:.*\n)(?:   .*\n)*)", text, re.M)
        assert {"select", "channel"} - {name for name, *_ in entries} == WITHOUT.get(command, set())
        for name, value, lines in entries:
            meaning = " ".join(lines.split())
            assert meaning.endswith("."), (command, name)
            assert len(re.findall("Default: |Required", meaning)) == bool(value), (command, name)
            if meaning.endswith("Required.") and name != "output":
                assert f"--{name} " in usage
            # Some commands take fewer values of these.
            if name not in ("dtype", "dims", "min-value", "redshift", "lpt"):
                assert value_names.setdefault(name, value) == value, (command, name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bench blur --psf a.npy", "--psf: a benchmark makes its own data; leave it out"),
        ("lingo a.smi --channel 1", "--channel: does not apply to this command; leave it out"),
        ("run a.yml", "a.yml, line 2: select: does not apply to psf; leave it out"),
        (
            "resample a.h5 --rate-out 1 -o b.h5",
            "a.h5:/data: attribute sample_rate, the default of --rate-in: 'fast' is not a number",
        ),
    ],
)
def test_refusals_that_commands_share(splitbox, line, message):
    Path("a.yml").write_text("command: psf\nselect: 1\n")
    labelled("a.h5", np.ones(8), sample_rate="fast")
    assert splitbox.refuses(*line.split()).startswith(f"splitbox: {message}")
