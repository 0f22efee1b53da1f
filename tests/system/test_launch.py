"""A launch that MPI has not joined into one job is refused, and lone processes are not."""

import subprocess

import pytest

from harness import HANG_SECONDS

TYPED_IN_A_SHELL = {"SLURM_PTY_PORT": "1", "SLURM_TASK_PID": "1"}


@pytest.mark.parametrize("count", ["SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"])
def test_a_process_that_should_have_had_company_is_refused(splitbox, count):
    message = splitbox.refuses("bench", "fft", "--shape=8,8", env={count: "4"})
    assert "4 processes were launched, but MPI sees this one alone" in message
    assert "SPLITBOX_INDEPENDENT=1" in message


@pytest.mark.parametrize(
    "setting",
    [
        {"SLURM_NTASKS": "4", "SLURM_PROCID": "0"},
        {"SLURM_NTASKS": "4", "SLURM_STEP_NUM_TASKS": "1"},
        {"SLURM_STEP_NUM_TASKS": "4", **TYPED_IN_A_SHELL},
        {"SLURM_STEP_NUM_TASKS": "4", "SPLITBOX_INDEPENDENT": "1"},
    ],
    ids=["batch script", "step of one task", "interactive shell", "independent tasks"],
)
def test_a_process_that_is_meant_to_be_alone_runs(splitbox, setting):
    assert splitbox("--version", env=setting).startswith("splitbox")


def test_one_rank_of_an_mpirun_within_a_larger_step_runs(splitbox):
    line = ["mpirun", "-n", "1", splitbox.program, "--version"]
    environment = splitbox.environment | {"SLURM_STEP_NUM_TASKS": "4"}
    printed = subprocess.check_output(line, env=environment, timeout=HANG_SECONDS)
    assert printed.startswith(b"splitbox")
