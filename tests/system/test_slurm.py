"""The scripts in jobs/ on a real Slurm with two nodes. Its GPUs exist only on paper.

Slurm takes a second to start a job, so the fixtures submit many at once, each in its own folder.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
import yaml
from scipy.ndimage import gaussian_filter

from harness import ROOT, Splitbox, assert_close, random, read, read_attributes
from slurm import start_cluster
from splitbox_analysis import scaling

pytestmark = [pytest.mark.cpu, pytest.mark.large, pytest.mark.xdist_group("slurm")]

# Found on PATH in place of the program: each rank notes what it was given, and becomes the program.
# Where there is a file "hold", the first run's progress mark is a pipe. Rank 0 then waits just
# after its first save, until the test opens the pipe too.
WITNESS = """\
#!/bin/sh
grant="${CUDA_VISIBLE_DEVICES:-none} ${SLURM_CPUS_PER_TASK:-0} $SLURM_CPUS_ON_NODE"
[ -z "$SLURM_STEP_ID" ] || echo "$$ $SLURMD_NODENAME $grant" >"rank-$SLURM_PROCID"
if [ -e hold ] && [ "$SLURM_PROCID" = 0 ] && [ -z "$SLURM_RESTART_COUNT" ]; then
    ln hold "slurm-$SLURM_JOB_ID.mark"
fi
[ ! -e use-cpu ] || set -- "$@" --device=cpu
exec %s "$@"
"""
SMALL_UNIVERSE = ("--hires-dim=24", "--lowres-dim=6")
ARGUMENTS = {
    "run": ["job.yml"],
    "bench": ["result.json", "fft", "--shape=8,8,8", "--repeat=1"],
    "stack": [],
    "universe": SMALL_UNIVERSE,
}
OUTPUTS = {"run": "edges.h5", "stack": "switches.h5", "universe": "perturbed.h5"}
STREAM = {"command": "sobel", "input": "stack.npy", "output": "edges.h5", "memory": "40K"}
ENDLESS_STREAM = STREAM | {"command": "deblur", "psf": "psf.npy", "iterations": 1_000_000}
ENDLESS_STREAM |= {"memory": "1M", "device": "cpu"}
STACK = random((200, 30, 34), "f4")

# A line, and for each node that it must get: the ranks, which are its GPUs, and the cores.
FORMS = {
    "sbatch --gres=gpu:2 run": [(2, 4)],
    "sbatch --gres=gpu:paper:1 --nodes=2 bench": [(1, 4), (1, 4)],
    "sbatch --gpus=3 bench": [(2, 4), (1, 4)],
    "sbatch --gpus=paper:2 stack": [(1, 8), (1, 8)],
    "sbatch --gpus=2 --nodes=2 --cpus-per-gpu=6 run": [(1, 6), (1, 6)],
    "sbatch --gpus-per-node=2 --cpus-per-task=2 run": [(2, 4)],
    "sbatch --gres=gpu:2 --cpus-per-task=4 stack": [(2, 8), (2, 8)],
    "sbatch --gpus=4 --nodes=2 universe": [(2, 8), (2, 8)],
    "sbatch --gpus=2 --cpus-per-task=4 bench": [(2, 4)],
    "sbatch --gres=gpu:1 --exclusive run": [(1, 8)],
    "sbatch --cpus-per-task=2 run": [(1, 2)],
    "sbatch --no-requeue --gres=scratch:5 bench": [(1, 4)],
    "sbatch stack": [(1, 8), (1, 8)],
    "submit --gres=gpu:paper:2 --cpus-per-task=3 run": [(2, 6)],
    "submit --gpus=2 --nodes=1 universe": [(2, 8)],
    "submit --gpus=1 --cpus-per-gpu=2 stack": [(1, 2)],
}


@pytest.fixture(scope="module")
def cluster(program):
    with tempfile.TemporaryDirectory(prefix="slurm") as folder:
        home = Path(folder)
        (home / "splitbox").write_text(WITNESS % shlex.quote(str(program)))
        (home / "splitbox").chmod(0o755)
        with start_cluster(home, programs=home) as running:
            yield running


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """jobs/ away from the checkout, under a name that must be quoted."""
    share = tmp_path_factory.mktemp("installed") / 'it\'s a "prefix"' / "share"
    for folder in ("jobs", "inputs"):
        shutil.copytree(ROOT / folder, share / folder)
    return share / "jobs"


@pytest.fixture(scope="module")
def new_folder(tmp_path_factory):
    """Makes a working directory with the inputs of run.sbatch and of stack.sbatch."""
    frames = tmp_path_factory.mktemp("frames")
    texture = 1000 + 1000 * gaussian_filter(random((64, 64), "f4"), 2)
    for index in range(24):
        frame = texture.copy()
        frame[24:40, 24:40] -= 100 * (index >= 12)
        tifffile.imwrite(frames / f"{index}.tif", frame)

    def make(stream=STREAM | {"device": "cpu"}):
        folder = tmp_path_factory.mktemp("job")
        (folder / "frames").symlink_to(frames)
        np.save(folder / "stack.npy", STACK)
        (folder / "job.yml").write_text(yaml.safe_dump(stream))
        return folder

    return make


def witnessed(job):
    names = ("pid", "node", "gpus", "cpus", "node_cpus")
    notes = sorted(job.folder.glob("rank-*"))
    return [dict(zip(names, path.read_text().split())) for path in notes]


@pytest.fixture(scope="module")
def forms(cluster, installed, new_folder, disturbed):
    """These run while the disturbed jobs wait to start again."""
    jobs = {}
    # Those that are requeued go first, so that the others run while they wait.
    for form in sorted(FORMS, key=lambda form: "gpu" in form):
        submitter, *options, script = form.split()
        folder = new_folder(STREAM | {"select": ":4"})
        (folder / "use-cpu").touch()
        line = [installed / "submit" if submitter == "submit" else submitter, *options]
        line += [installed / f"{script}.sbatch", *ARGUMENTS[script]]
        (jobs[form],) = cluster.submit(*line, folder=folder)
    return jobs


@pytest.mark.parametrize("form", FORMS)
def test_one_rank_for_each_gpu(forms, form):
    job, script = forms[form], form.split()[-1]
    assert job.end() == ("COMPLETED", int("gpu" not in form)), job.log
    ranks = witnessed(job)
    nodes = [[rank for rank in ranks if rank["node"] == node] for node in ("node1", "node2")]
    found = [(len(node), int(node[0]["node_cpus"])) for node in nodes if node]
    assert sorted(found, reverse=True) == FORMS[form]
    for node in nodes:
        assert all(len(re.findall(r"\d", rank["gpus"])) == len(node) for rank in node)

    cores = int(each[1]) if (each := re.search(r"--cpus-per-task=(\d)", form)) else 0
    assert {int(rank["cpus"]) for rank in ranks} == {cores}
    is_crowded = any(count * cores > node_cores for count, node_cores in FORMS[form])
    assert ("too few cores" in job.log) == is_crowded
    has_few_cores = "--cpus" not in form and any(each < 4 * count for count, each in FORMS[form])
    assert ("a node has only" in job.log) == has_few_cores
    record = job.record()
    assert ("scratch:5" in record.get("TresPerNode", "")) == ("scratch" in form)
    assert (record["Requeue"] == "0") == ("--no-requeue" in form)

    if script == "bench":
        result = json.loads((job.folder / "result.json").read_text())
        assert result["ranks"] == result["gpus"] == len(ranks)
    else:
        assert read_attributes(job.folder / OUTPUTS[script])["ranks"] == len(ranks)


def test_the_universe_on_four_distinct_gpus(splitbox, cluster, installed, forms):
    options = (*SMALL_UNIVERSE, "--dry-run", "--overwrite", "--device=cpu")
    job = cluster.sbatch("--nodes=2", "--gpus-per-node=2", installed / "universe.sbatch", *options)
    made = forms["sbatch --gpus=4 --nodes=2 universe"]
    splitbox("run", ROOT / "inputs" / "universe_cluster.yml", *SMALL_UNIVERSE)
    assert made.end() == job.end() == ("COMPLETED", 0), job.log
    assert_close(read(made.folder / "perturbed.h5"), read("perturbed.h5"), "single")

    ranks = witnessed(job)
    assert {rank["gpus"] for rank in ranks} == {"0,1"}
    cards = re.search(r"visible cards: (.*)", job.log)[1].split(", ")
    taken = {(rank["node"], card) for rank, card in zip(ranks, cards)}
    assert taken == {(node, card) for node in ("node1", "node2") for card in "01"}


def test_site_files(cluster, installed, new_folder):
    named, beside = new_folder(), new_folder()
    (named / "my site.sh").write_text("export SBATCH_PARTITION=other SBATCH_GPUS_PER_NODE=0\n")
    (job,) = cluster.submit(
        *(installed / "submit", "--cpus-per-task", 3, installed / "stack.sbatch"),
        env={"SPLITBOX_SITE": str(named / "my site.sh")},
        folder=named,
    )
    shutil.copytree(installed, beside / "jobs")
    (beside / "jobs" / "site.sh").write_text("export SLURM_MPI_TYPE=no-such-plug-in\n")
    other = cluster.sbatch(beside / "jobs" / "run.sbatch", "./job.yml", folder=beside)

    assert job.end() == ("COMPLETED", 0), job.log
    assert job.record()["Partition"] == "other"
    assert [(rank["gpus"], rank["cpus"]) for rank in witnessed(job)] == [("none", "3")] * 2
    assert np.all(read(named / "switches.h5")[26:38, 26:38] == 11)
    assert other.end() == ("FAILED", 0)
    assert "no-such-plug-in" in other.log


# Open MPI 4 gives up where srun offers no PMI. Without SLURM_NODELIST it does not notice srun, and
# takes each task for a job, as other MPIs do.
LAUNCHES = """\
splitbox run job.yml -o lone.h5
alone="srun --mpi=none env -u SLURM_NODELIST"
$alone splitbox run job.yml -o apart.h5; echo "status $?"
SPLITBOX_INDEPENDENT=1 $alone sh -c 'splitbox run job.yml -o own$SLURM_PROCID.h5'
"""


def test_a_launch_that_falls_apart_is_refused(cluster, new_folder):
    job = cluster.sbatch("--nodes=2", "--ntasks=2", f"--wrap={LAUNCHES}", folder=new_folder())
    assert job.end() == ("COMPLETED", 0), job.log
    assert re.search("2 processes were launched.*\nstatus 2\n", job.log, re.DOTALL), job.log
    ranks = {path.name: read_attributes(path)["ranks"] for path in job.folder.glob("*.h5*")}
    assert ranks == {"lone.h5": 1, "own0.h5": 1, "own1.h5": 1}


def test_sweeps_and_their_reports(splitbox, cluster, installed, capsys):
    def sweep(kind, counts):
        line = [installed / f"{kind}-scaling", "--gpus-per-node=2", f"--job-name={kind}"]
        options = ["--device=cpu", "--repeat=2", "--io", "."]
        return [*line, f"my {kind}", counts, "fft", "16,16,16", *options]

    # The cluster has no third node.
    refused = cluster.attempt(*sweep("strong", "1,3"))
    assert refused.returncode != 0
    assert "the sweep is withdrawn" in refused.stderr
    jobs = cluster.submit(*sweep("strong", "1,2")) + cluster.submit(*sweep("weak", "1,2"))
    assert [job.end() for job in jobs] == [("COMPLETED", 0)] * 4, jobs[0].log

    for kind, grown in [("strong", "16,16,16"), ("weak", "32,16,16")]:
        assert '"gpus": 4}' in Path(f"my {kind}/nodes-2.json").read_text()
        scaling.main(["report", f"my {kind}"])
        title, table, note = capsys.readouterr().out.split("\n\n")
        assert title == f"{kind} scaling of fft on the CPU, transport direct"
        header, _, *rows = (line.replace("|", " ").split() for line in table.splitlines())
        assert header[-1] == "I/O"
        assert [row[:3] for row in rows] == [["2", "1", "16,16,16"], ["4", "2", grown]]
        assert "shared a node" in note


# The command, and the signal that the ranks then get.
SIGNALS = {
    "signalled": ("scancel --signal=USR1", signal.SIGUSR1),
    "requeued": ("scontrol requeue", signal.SIGTERM),
    "cancelled": ("scancel", signal.SIGTERM),
}
FIRST_RUNS = {
    "signalled": "stopped by SIGUSR1.*requeueing",
    "requeued": "DUE TO JOB REQUEUE",
    "killed": "task 1: Killed.*requeueing",
}


def disturb(cluster, job, how, pipes):
    awaited = "edges.h5.partial" if how == "stuck" else "edges.h5.progress"
    job.wait_for((job.folder / awaited).exists)
    if how in ("stuck", "killed"):
        cluster("sh", "-c", f"kill -KILL {witnessed(job)[1]['pid']}")
        return
    command, number = SIGNALS[how]
    cluster(*command.split(), job.id)
    job.wait_for(lambda: cluster.has_logged(f"Sent signal {number:d} to StepId={job.id}.0"))
    pipes.enter_context((job.folder / "hold").open("r+b", buffering=0))


@pytest.fixture(scope="module")
def disturbed(cluster, new_folder):
    """Jobs that something has happened to: "stuck" before its first save, the others just after."""
    jobs = {}
    for how in ("stuck", *FIRST_RUNS, "cancelled"):
        folder = new_folder(ENDLESS_STREAM) if how == "stuck" else new_folder()
        np.save(folder / "psf.npy", np.full((5, 5), 1 / 25, "f4"))
        if how != "stuck":
            os.mkfifo(folder / "hold")
        line = ["--nodes=2", "--mincpus=1", ROOT / "jobs" / "run.sbatch", "job.yml"]
        jobs[how] = cluster.sbatch(*line, folder=folder)
    with contextlib.ExitStack() as pipes:
        for how, job in jobs.items():
            disturb(cluster, job, how, pipes)
        yield jobs


@pytest.fixture(scope="module")
def undisturbed(program, new_folder):
    folder = new_folder()
    Splitbox(program, "cpu", folder)("run", "job.yml", cwd=folder)
    return read(folder / "edges.h5")


@pytest.mark.parametrize("how", FIRST_RUNS)
def test_a_disturbed_job_ends_as_an_undisturbed_one(disturbed, undisturbed, how):
    job = disturbed[how]
    assert job.end() == ("COMPLETED", 1), job.log
    assert re.search(f"{FIRST_RUNS[how]}.*resumed with [1-9]", job.log, re.DOTALL), job.log
    assert_close(read(job.folder / "edges.h5"), undisturbed, "single")
    assert not {path.suffix for path in job.folder.iterdir()} & {".partial", ".progress", ".mark"}


def test_a_cancelled_job_stays_cancelled(disturbed):
    job = disturbed["cancelled"]
    assert job.end() == ("CANCELLED", 0), job.log
    assert "requeue" not in job.log
    assert (job.folder / "edges.h5.progress").exists()


def test_a_job_without_progress_is_not_requeued(disturbed):
    job = disturbed["stuck"]
    assert job.end() == ("FAILED", 0), job.log
    assert "no progress" in job.log
