"""splitbox run."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT, Case, assert_close, random, read
from splitbox_analysis import grating

FIELD = random((6, 5, 7), "f4")
STEP = "command: fft\ninput: a.npy\noutput: out.h5\n"
THERE_AND_BACK = """\
- {command: fft, input: a.npy, output: modes.h5, real: true}
- command: fft
  input: ./modes.h5:/spectrum
  inverse: true
  output: back.h5
"""


@pytest.fixture(autouse=True)
def field(splitbox):
    np.save("a.npy", FIELD)


def write(text):
    Path("job.yml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "job.yml"


CLEAN = STEP + "real: true\ndims: 2\nselect: 1:5,::1\nhost-memory: 1G\n"
SPELLINGS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "document marks": f"# A job\n---\n{CLEAN}...\n",
    "empty second document": f"{CLEAN}---\n",
    "underscores": CLEAN.replace("host-memory", "host_memory"),
    "yes": CLEAN.replace("true", "Yes  # half the modes"),
    "quotes": CLEAN.replace("2", "'2'").replace("1:5,::1", '"1:5, :"'),
    "digits and a colon": CLEAN.replace("1:5,::1", "1:5"),
    "lists": CLEAN.replace("a.npy", "[a.npy]").replace("1:5,::1", "['1:5', ':']"),
    "json": '[{"command": "fft", "input": "a.npy", "output": "out.h5", "real": true,\n'
    '"dims": 2, "select": "1:5"}]',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_files_as_people_save_them(splitbox, spelling):
    splitbox("run", write(SPELLINGS[spelling]))
    Case(FIELD[1:5], {"real": True, "dims": 2}).verify("out.h5")


def test_steps_run_in_order_and_the_command_line_wins(splitbox):
    splitbox("run", write(THERE_AND_BACK + "  norm: forward\n"), "--norm=ortho", ranks=3)
    Case(FIELD, {"real": True, "norm": "ortho"}).verify("modes.h5")
    assert_close(read("back.h5"), FIELD, "single")


def test_paths_start_at_the_working_directory(splitbox):
    os.mkdir("elsewhere")
    splitbox("run", shutil.move(write(STEP), "elsewhere"))
    Case(FIELD).verify("out.h5")


def test_dry_run_sizes_every_step(splitbox):
    report = splitbox("run", write(THERE_AND_BACK), "--dry-run", ranks=2)
    assert "modes.h5:/spectrum, 6 x 5 x 4 complex64" in report
    assert report.count("dry run for") == 2
    assert sorted(os.listdir()) == ["a.npy", "job.yml"]


BAD_FILES = [
    ("", "has no steps"),
    ("[]", "has no steps"),
    ("fft a.npy", "line 1: a step is a mapping"),
    ("input: a.npy", "has no 'command'"),
    ("comand: fft", "line 1: comand: unknown key; did you mean 'command'"),
    ("command: fft\ncross: true", "line 2: cross: unknown key for fft\n"),
    ("command: ftt", "line 1: command: unknown command 'ftt'; did you mean 'fft'"),
    (
        STEP + "presicion: double",
        "line 4: presicion: unknown key for fft; did you mean 'precision'",
    ),
    (STEP + "dims: 7", "line 4: dims: '7' is not a whole number from 1 to 3"),
    (STEP + "dims:", "line 4: dims: needs a value"),
    (STEP + "dims: [1, 2]", "line 4: dims: must be a single value"),
    (STEP + "dry_run: no\ndry-run: no", "line 5: dry-run: is given twice"),
    (STEP + STEP, "line 4: command: is given twice"),
    (STEP + "---\n" + STEP, "line 5: a second YAML document"),
    (STEP + "\treal: true", "line 4: is not valid YAML"),
    (STEP + 'select: "1\\0"', "NUL"),
    (STEP.encode() + b"# caf\xe9 noir", "not UTF-8"),
    (STEP.replace("out.h5", "job.yml") + "overwrite: true", "would replace the input job.yml"),
    ("[" * 500_000, "nested too deeply"),
    (STEP + "#" * 2**20, "larger than 1 MiB"),
    ("- &step {command: fft}\n" + "- *step\n" * 1000, "the limit is 1000"),
    # What is wrong with a later step is found before the first one has written anything.
    (THERE_AND_BACK + "  norm: none", "line 6: norm: 'none' is not one of"),
    (THERE_AND_BACK + "- {command: fft, input: a.npy}", "line 6: needs an output"),
    (THERE_AND_BACK + "- {command: fft, input: b.npy, output: c.h5}", "b.npy: No such file"),
    (THERE_AND_BACK + "- {command: fft, input: 'a.npy:/x', output: c.h5}", "has no datasets"),
    (THERE_AND_BACK + "- {command: fft, input: a.npy, output: back.h5}", "an earlier step too"),
    (THERE_AND_BACK + "- {command: fft, input: back.h5, output: a.npy}", "replace the input"),
    (THERE_AND_BACK + "- {command: fft, input: a.npy, output: c.h5, length: 4}", "--length"),
]


@pytest.mark.parametrize("index", range(len(BAD_FILES)))
def test_bad_files(splitbox, index):
    text, cause = BAD_FILES[index]
    assert cause in splitbox.refuses("run", write(text), ranks=1 + index % 3)


@pytest.mark.parametrize("option", ["--output=x.h5", "--select=1"])
def test_options_that_cannot_apply_to_several_steps(splitbox, option):
    assert "several steps" in splitbox.refuses("run", write(THERE_AND_BACK), option)


def test_missing_file(splitbox):
    assert "job.yml: No such file" in splitbox.refuses("run", "job.yml", ranks=2)


@pytest.mark.parametrize("example", ["grating.yml", "round_trip.yml"])
def test_grating_examples(splitbox, example):
    grating.make(Path("grating.npy"), 256, (10, 30))
    splitbox("run", ROOT / "inputs" / example, ranks=2)
    index, magnitude = grating.peak(Path("spectrum.h5"))
    assert index == (10, 30)
    assert magnitude == pytest.approx(256**2 / 2, rel=1e-5)
