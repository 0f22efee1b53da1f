"""The command lines of every release still work, and the files that it wrote still open.

tests/released has an archive of each release's inputs and outputs, named after its commit.
"""

import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

from harness import ROOT, read_all, read_attributes
from images import check_reads

pytestmark = pytest.mark.parametrize(
    "archive", sorted(ROOT.glob("tests/released/*.tar.xz")), ids=lambda path: path.name
)

# What gives the earlier result, where a method has been corrected since.
AS_BEFORE = {"deblur": {"start": "input"}}


def unpack(archive):
    """Into the working directory. Returns the command lines, of which each ends in its output."""
    subprocess.run(["tar", "--extract", "--no-same-owner", "--file", archive], check=True)
    return [line.split() for line in Path("commands.txt").read_text().splitlines()]


def assert_holds(new, old):
    """Whether a new output has all that an old one has."""
    if not old.endswith(".h5"):
        assert Path(new).read_bytes() == Path(old).read_bytes()
        return
    assert read_attributes(new).keys() >= read_attributes(old).keys()
    found = read_all(new)
    for name, right in read_all(old).items():
        assert found[name].dtype == right.dtype, (old, name)
        if right.dtype.kind in "fc":
            scale = max(np.abs(np.nan_to_num(right)).max(initial=0), old == "dic.h5")
            np.testing.assert_allclose(found[name], right, 0, 1e-4 * scale, err_msg=old + name)
        else:
            np.testing.assert_array_equal(found[name], right, old + name)


def test_command_lines_give_the_same_results(splitbox, archive):
    for *words, output in unpack(archive):
        more = [f"--{key}={value}" for key, value in AS_BEFORE.get(words[0], {}).items()]
        splitbox(*words, f"new_{output}", *more)
        assert_holds(f"new_{output}", output)


def test_stored_parameters_give_the_same_results(splitbox, archive):
    steps, outputs = [], [line[-1] for line in unpack(archive) if line[-1].endswith(".h5")]
    for output in outputs:
        step = yaml.safe_load(read_attributes(output)["parameters"])
        steps.append(step | {"output": f"new_{output}"} | AS_BEFORE.get(step["command"], {}))
    splitbox.run(steps, ranks=2)
    for output in outputs:
        assert_holds(f"new_{output}", output)


def test_every_dataset_is_read(splitbox, archive):
    cases = []
    for output in (line[-1] for line in unpack(archive) if line[-1].endswith(".h5")):
        with h5py.File(output, "r") as file:
            cases.append((output, file[file.attrs["main"].decode()][...]))
        datasets = read_all(output).items()
        cases += [(f"{output}:/{n}", a) for n, a in datasets if a.size and a.dtype.kind != "S"]
    assert check_reads(splitbox, cases) == []


def test_finished_steps_are_not_run_again(splitbox, archive):
    for words in unpack(archive):
        if words[-1] in ("perturb.h5", "convert.h5", "smooth.h5", "shift.h5", "lingo.h5"):
            assert "is done already" in splitbox(*words, "--resume")
