"""An option that cannot act gets a warning, and no other does."""

import re
from pathlib import Path

import numpy as np
import yaml

from harness import assert_close, random, read, read_attributes

DRAWN = {"command": "ics", "hires-dim": 8, "box-len": 50}
TABLE = DRAWN | {"power-spectrum": "pk.txt"}
GIVEN = {"command": "ics", "density": "box.npy", "box-len": 50}
PATCHES = {"command": "patches", "input": "box.npy", "radius": 0}
FILTER = {"command": "filter", "input": "box.npy"}
SMOOTH = {"command": "smooth", "input": "box.npy"}

# A step, and options that it ignores.
IDLE = [
    (DRAWN, {"power-units": "mpc"}),
    (TABLE, {"n-s": 1, "t-cmb": 3, "omega-b": 0.03}),
    (GIVEN, {"n-s": 1, "t-cmb": 3, "power-units": "mpc", "seed": 5}),
    (DRAWN | {"fields": "hires_density"}, {"lpt": 2, "lowres-dim": 4, "filter": "gaussian"}),
    (DRAWN | {"lowres-dim": 8}, {"filter": "sharp-k"}),
    (PATCHES, {"spacing": 2, "border": "drop"}),
    (FILTER | {"gaussian": 1}, {"lowpass": 0.9}),
    (SMOOTH | {"sigma": 0}, {"sigma": 0.1}),
]
ACTIVE = [
    DRAWN | {"n-s": 1, "t-cmb": 3, "omega-b": 0.03, "lpt": 2, "filter": "gaussian", "seed": 5},
    TABLE | {"power-units": "mpc", "sigma8": 1, "hubble": 0.7},
    GIVEN | {"paired": True, "omega-b": 0.03},
    PATCHES | {"radius": 1, "spacing": 2, "border": "drop"},
    FILTER | {"lowpass": 0.8},
    SMOOTH | {"sigma": 0.125},
    {"command": "convert", "input": "box.npy"},
]


def make_inputs():
    k = np.geomspace(1e-3, 10, 50)
    np.savetxt("pk.txt", np.column_stack([k, 100 / k]))
    np.save("box.npy", random((8, 8, 8), "f4"))


def idle_in(splitbox, *arguments, **options):
    done = splitbox.attempt(*arguments, "--overwrite", **options)
    assert done.returncode == 0, done.stderr
    return sorted(re.findall(r"warning: --(\S+): has no effect", done.stderr))


def idle_in_steps(splitbox, steps, name, **options):
    steps = [step | {"output": f"{name}{index}.h5"} for index, step in enumerate(steps)]
    Path("steps.yml").write_text(yaml.safe_dump(steps))
    return idle_in(splitbox, "run", "steps.yml", **options)


def test_parameter_files_and_stored_parameters(splitbox):
    make_inputs()
    found = idle_in_steps(splitbox, [step | idle for step, idle in IDLE], "idle", ranks=2)
    assert found == sorted(name for _, idle in IDLE for name in idle)

    plain = [step for step, _ in IDLE] + ACTIVE
    assert idle_in_steps(splitbox, plain, "plain") == []
    for index, (_, idle) in enumerate(IDLE):
        assert_close(read(f"idle{index}.h5"), read(f"plain{index}.h5"), "single", idle)

    stored = [read_attributes(f"plain{index}.h5")["parameters"] for index in range(len(plain))]
    assert idle_in_steps(splitbox, list(map(yaml.safe_load, stored)), "again") == []


def test_a_command_line_is_warned_of_defaults_and_of_common_options(splitbox):
    make_inputs()
    lines = {
        "ics --hires-dim=8 --box-len=50 --power-units=h --channel=0": ["channel", "power-units"],
        "psf --image-shape=9,9 --size=3 --grid=1,1 --channel=0": ["channel"],
        "convert box.npy --device=gpu": ["device"],
    }
    for line, right in lines.items():
        assert idle_in(splitbox, *line.split(), "-o", "out.h5") == right
    Path("steps.yml").write_text("{command: convert, input: box.npy, output: out.h5}")
    assert idle_in(splitbox, "run", "steps.yml", "--device=gpu") == []
