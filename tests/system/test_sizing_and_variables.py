"""Dry runs of whole chains and of inputs that do not exist yet, and --set."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

import chains
import workloads
from chains import spell, step
from harness import folder_state, random, read, read_attributes


def reports(summaries):
    """The lines of each step that a dry run and the real run share."""
    parts = re.split(r"^(?=\w+: )", summaries, flags=re.MULTILINE)[1:]
    return [re.findall(r"^  (?:input|layout|memory) .*", part, re.MULTILINE) for part in parts]


@pytest.mark.parametrize("temporary", [False, True])
def test_a_dry_run_sizes_each_step_as_the_real_run_does(splitbox, temporary):
    workloads.make_inputs(28)
    steps = spell(chains.boxes() + chains.streams(), "held", temporary)
    Path("steps.yml").write_text(yaml.safe_dump(steps))
    before = folder_state()
    dry = splitbox("run", "steps.yml", "--dry-run")
    assert folder_state() == before
    real = splitbox("run", "steps.yml")
    tables = ("regions/", "avalanches/", "neighbours/")
    for one, predicted, done in zip(steps, reports(dry), reports(real), strict=True):
        source = str(one.get("input"))
        if any(table in source for table in tables):
            assert predicted == []
        elif "_patches" in source or "undo" in one or "_some" in one.get("mask", ""):
            assert len(predicted) == len(done)
        else:
            assert predicted == done
    assert dry.count("not sized, since it depends on what an earlier step computes") == 3
    assert "the sizes are estimates" in dry


def test_a_guess_is_no_reason_to_refuse(splitbox):
    """Made-up values are no power spectrum, and would give more patches than there are."""
    np.save("echoes.npy", random((6, 7, 2), "c8"))
    np.save("mask.npy", np.eye(6, 7))
    np.save("matrix.npy", np.eye(6))
    steps = [
        step("ics", None, "@_a.h5", hires_dim=16, box_len=50),
        step("ics", None, "@_b.h5", hires_dim=16, box_len=50, power_spectrum="@_a.h5:/input_power"),
        step("power", "@_b.h5", "@power.h5"),
        step("convert", "mask.npy", "@mask.h5"),
        step("patches", "echoes.npy", "@patches.h5", mask="@mask.h5", radius=1),
        step("elementop", "@patches.h5:/valid", "@sums.h5", matrix="matrix.npy"),
    ]
    dry = splitbox.run(spell(steps, "."), "--dry-run")
    assert re.findall(r"(\w+): not sized", dry) == ["ics", "power", "elementop"]
    splitbox.run(spell(steps, "."))
    assert read("sums.h5").shape == (6,)


def test_a_chain_is_sized_for_a_cluster_that_is_not_here(splitbox, program):
    steps = [
        step("ics", None, "@_ics.h5", hires_dim=4096, box_len=2000),
        step("perturb", "@_ics.h5", "@_z8.h5", redshift=8),
        step("power", "@_z8.h5:/density", "@power.h5"),
    ]
    sizing = "--dry-run", "--device=gpu", "--memory=79G"
    found = [
        chains.places_in(splitbox.run(spell(steps, "held"), *sizing, *more))["_ics.h5"]
        for more in (["--ranks=16"], ["--ranks=6", "--host-memory=200G"])
    ]
    assert found == [["on the GPU"], ["in host memory"]]


def test_bench_sizes_a_command_as_a_dry_run_on_such_an_input_does(splitbox):
    np.save("real.npy", random((12, 40, 36), "f4"))
    np.save("half.npy", random((12, 40, 19), "c16"))
    np.save("complex.npy", random((12, 40, 36), "c8"))
    np.save("psf.npy", np.ones((8, 8, 5, 5), "f4"))
    np.save("bead.npy", np.ones((5, 5, 5), "f4"))
    cases = [
        (step("fft", "complex.npy", "a.h5"), []),
        (step("fft", "half.npy", "b.h5", real=True, inverse=True), ["--real", "--inverse"]),
        (step("smooth", "real.npy", "c.h5", sigma=3), ["--sigma=3"]),
        (step("blur", "real.npy", "d.h5", psf="psf.npy"), ["--size=5"]),
        (step("deblur", "real.npy", "g.h5", psf="bead.npy", dims=3), ["--dims=3", "--size=5"]),
        (step("ics", None, "e.h5", hires_dim=[12, 40, 36], box_len=50), []),
        (step("perturb", "e.h5", "f.h5", redshift=8), []),
    ]
    cases[1][1].append("--precision=double")
    right = reports(splitbox.run([one for one, _ in cases], "--dry-run", "--ranks=3"))
    for (one, options), lines in zip(cases, right, strict=True):
        line = "bench", one["command"], "--shape=12,40,36", "--dry-run", "--ranks=3", *options
        assert reports(splitbox(*line))[0][-2:] == lines[-2:]
    assert "needs --shape" in splitbox.refuses("bench", "fft", "--dry-run")
    assert "only sizes" in splitbox.refuses("bench", "fft", "--ranks=2")
    line = "bench", "power", "--shape=4096,4096,4096", "--dry-run", "--ranks=2"
    assert "would do" in splitbox.refuses(*line, "--host-memory=10G")


def test_a_variable_stays_text(splitbox):
    np.save("in.npy", random((20, 22), "f4"))
    Path("job.yml").write_text(
        "command: ${WHAT}\ninput: ['${IN}.npy']\nsigma: ${SIGMA}\noutput: ${A}${B}_${C}_$D.h5\n"
    )
    name = "x, quiet: true}\n- #'\"${B}=1"
    values = ["WHAT=smooth", "IN=in", "SIGMA=7", "SIGMA=1.5", f"A={name}", "B=", "IDLE=1"]
    done = splitbox.attempt("run", "job.yml", *(f"--set={value}" for value in values), ranks=2)
    assert done.returncode == 0
    assert "done on" in done.stdout
    stored = yaml.safe_load(read_attributes(name + "_${C}_$D.h5")["parameters"])
    assert (stored["sigma"], stored["input"], stored["quiet"]) == (1.5, "in.npy", False)
    warnings = done.stderr.splitlines()
    assert len(warnings) == 2
    assert "--set IDLE: has no effect" in warnings[0]
    assert "${C} is not set" in warnings[1]


def test_an_option_overrides_a_variable_that_is_not_set(splitbox):
    Path("job.yml").write_text(
        "command: ics\nhires-dim: [8, 8, '${z}']\nbox-len: 50\nseed: ${seed}\noutput: a.h5\n"
    )
    assert "no --set gives ${z}" in splitbox.refuses("run", "job.yml", "--seed=7")
    done = splitbox.attempt("run", "job.yml", "--seed=7", "--hires-dim=6")
    assert (done.returncode, done.stderr) == (0, "")
    assert (read_attributes("a.h5")["seed"], read("a.h5").shape) == (7, (6, 6, 6))


def test_bad_variables_are_refused(splitbox):
    Path("job.yml").write_text("command: smooth\ninput: a.npy\nsigma: ${S}\noutput: ${O}${O}\n")
    assert "no --set gives ${S}" in splitbox.refuses("run", "job.yml")
    assert "is not a number" in splitbox.refuses("run", "job.yml", "--set", "S=1, quiet: true")
    assert "32 KiB" in splitbox.refuses("run", "job.yml", "--set=S=1", "--set=O=" + "o" * 20000)
    for bad in ("S", "=1", "A B=1"):
        assert "is not NAME=VALUE" in splitbox.refuses("run", "job.yml", "--set", bad)
    Path("job.yml").write_text("{command: smooth, sigma: ${S}}\n")
    assert "needs quotes" in splitbox.refuses("run", "job.yml", "--set=S=1")
