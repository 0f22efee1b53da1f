"""What the scripts in jobs/ ask of Slurm, with stand-ins for its commands."""

import shlex
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, folder_state

JOBS = ROOT / "jobs"
IN_A_JOB = {"SLURM_JOB_ID": 1, "SLURM_JOB_NUM_NODES": 1}


def stand_in(name, body='echo "${*@Q}"'):
    Path("bin", name).write_text(f"#!/bin/bash\n{body}\n")
    Path("bin", name).chmod(0o755)


@pytest.fixture
def script(splitbox):
    Path("bin").mkdir()
    stand_in("sbatch")
    stand_in("srun")
    stand_in("scontrol", "")

    def run(name, *arguments, path=splitbox.program.parent, **variables):
        environment = {**splitbox.environment, "SPLITBOX_JOBS": str(JOBS), "SPLITBOX_SITE": ""}
        environment["PATH"] = f"{Path('bin').resolve()}:{path}:/usr/bin:/bin"
        environment |= {key: str(value) for key, value in variables.items()}
        command = [JOBS / name, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    return run


def calls(done):
    assert done.returncode == 0, done.stderr
    return [shlex.split(line) for line in done.stdout.splitlines() if line.startswith("'")]


@pytest.mark.parametrize(
    ("granted", "layout"),
    [
        ({"GPUS_PER_NODE": "h100:4", "GPUS_ON_NODE": 8}, ["--ntasks=12", "--ntasks-per-node=4"]),
        ({"GPUS_PER_NODE": "a100:2,v100"}, ["--ntasks=9", "--ntasks-per-node=3"]),
        (
            {"GPUS_PER_NODE": 4, "CPUS_PER_TASK": 2, "JOB_CPUS_PER_NODE": "8(x2),7"},
            ["--ntasks=12", "--ntasks-per-node=4", "--overcommit", "--cpus-per-task=2"],
        ),
        ({"GPUS_PER_NODE": 0}, ["--ntasks=3", "--ntasks-per-node=1"]),
        ({"GPUS_PER_NODE": 4, "NTASKS": 6, "CPUS_PER_TASK": 5}, ["--cpus-per-task=5"]),
    ],
)
def test_one_rank_for_each_gpu(splitbox, script, granted, layout):
    job = {f"SLURM_{k}": v for k, v in {"JOB_ID": 1, "JOB_NUM_NODES": 3, **granted}.items()}
    (srun,) = calls(script("run.sbatch", "my job.yml", "--quiet", **job))
    program = [str(splitbox.program), "run", "my job.yml", "--quiet"]
    mark = ["--progress-mark", "slurm-1.mark"]
    assert srun == ["--kill-on-bad-exit=1", "--export=ALL", *layout, *program, *mark]


@pytest.mark.parametrize(
    ("status", "progress", "state", "requeues"),
    [
        (75, True, "RUNNING", True),
        (1, True, "RUNNING", True),
        (75, False, "RUNNING", False),
        (75, True, "COMPLETING", False),
        (2, True, "RUNNING", False),
        (0, True, "RUNNING", False),
    ],
)
def test_when_one_job_of_an_array_requeues_itself(script, status, progress, state, requeues):
    stand_in("srun", f"""{'touch "${!#}"' if progress else ""}\nexit {status}""")
    stand_in("scontrol", f'[[ $1 == show ]] && echo " JobState={state} " || echo "$*"')
    Path("slurm-1_3.mark").touch()  # Of a run whose node was lost.
    done = script("run.sbatch", "job.yml", **IN_A_JOB, SLURM_ARRAY_JOB_ID=1, SLURM_ARRAY_TASK_ID=3)
    assert (done.returncode, done.stdout) == (status, "requeue 1_3\n" if requeues else "")


@pytest.mark.parametrize(
    ("sweep", "shapes", "transport"),
    [
        ("strong-scaling out 1,2 fft 8,8,8", ["8,8,8", "8,8,8"], "direct"),
        ("strong-scaling out 3 ics 8,8,8 --transport staged", ["8,8,8"], "staged"),
        (
            "weak-scaling out 1,2,6,8 fft 8,8,8",
            ["8,8,8", "16,8,8", "16,24,8", "16,16,16"],
            "direct",
        ),
        ("weak-scaling out 1,6 sobel 16,8,8", ["16,8,8", "96,8,8"], None),
    ],
)
def test_a_sweep_submits_one_job_for_each_node_count(script, sweep, shapes, transport):
    name, folder, counts, command, *rest = sweep.split()
    submitted = calls(script(name, "--time=5", folder, counts, command, *rest))
    assert submitted == [
        [
            *("--dependency=singleton", "--time=5", f"--nodes={nodes}", str(JOBS / "bench.sbatch")),
            *(f"out/nodes-{nodes}.json", command, f"--shape={shape}", *rest[1:]),
            *([f"--transport={transport}"] if transport else []),
        ]
        for nodes, shape in zip(counts.split(","), shapes)
    ]


def test_a_sweep_that_slurm_refuses_can_be_tried_again(script):
    stand_in("scancel")
    stand_in("sbatch", '[[ $* != *--nodes=4* ]] && echo "Submitted batch job 7${2#*=}"')
    done = script("strong-scaling", "out", "1,2,4,8", "fft", "8,8")
    assert done.returncode == 1
    assert done.stdout.splitlines()[2:] == ["'71' '72'"]
    assert "--nodes=4 was not submitted" in done.stderr
    assert not Path("out").exists()
    assert script("strong-scaling", "out", "1,2", "fft", "8,8").returncode == 0


@pytest.mark.parametrize(
    ("default", "offered", "chosen", "option"),
    [
        ("cray_shasta", "pmix", "", []),
        ("none", "pmix", "pmi2", []),
        ("none", "pmi2", "", []),
        ("none", "pmix", "", ["--mpi=pmix"]),
        ("(null)", "pmix_v4", "", ["--mpi=pmix"]),
    ],
)
def test_pmix_is_taken_only_where_the_site_names_no_plug_in(
    script, default, offered, chosen, option
):
    stand_in("scontrol", f"echo 'MpiDefault              = {default}'")
    stand_in("srun", f'[[ $1 == --mpi=list ]] && echo {offered} >&2 || echo "${{*@Q}}"')
    (srun,) = calls(script("run.sbatch", "job.yml", **IN_A_JOB, SLURM_MPI_TYPE=chosen))
    assert [word for word in srun if word.startswith("--mpi")] == option


@pytest.mark.parametrize(
    ("options", "setting", "update"),
    [
        ("mixed.yml", {}, "Gres=gpu:1 CpusPerTres=gres:gpu:4"),
        (
            "cpu.yml --device=gpu",
            {"SBATCH_GPUS_PER_NODE": 2, "SLURM_CPUS_PER_TASK": 3},
            "Gres=gpu:2",
        ),
        ("cpu.yml", {}, None),
        ("mixed.yml --device cpu", {}, None),
        ("mixed.yml", {"SLURM_GPUS_PER_NODE": 0}, None),
        ("mixed.yml", {"SBATCH_GPUS_PER_NODE": 0}, None),
        ("mixed.yml", {"SLURM_JOB_PARTITION": "plain"}, None),
    ],
)
def test_a_job_that_names_no_gpus_gets_the_default(script, options, setting, update):
    Path("cpu.yml").write_text("- command: fft\n  device: cpu\n")
    Path("mixed.yml").write_text("- command: fft\n  device: cpu\n- command: fft\n")
    stand_in("sinfo", '[[ $* == *=plain* ]] && echo "(null)" || echo gpu:4')
    stand_in("scontrol", '[[ $1 == show ]] || echo "$*"')
    setting = IN_A_JOB | {"SLURM_JOB_PARTITION": "cards"} | setting
    done = script("run.sbatch", *options.split(), **setting)
    if update:
        assert done.stdout == f"requeuehold 1\nupdate JobId=1 {update}\nrelease 1\n"
        again = script("run.sbatch", *options.split(), **setting, SLURM_RESTART_COUNT=1)
        assert (again.returncode, again.stdout) == (2, "")
    else:
        assert len(calls(done)) == 1


def test_going_back_for_gpus_is_no_reason_to_resume(script):
    stand_in("sinfo", "echo gpu:4")
    setting = IN_A_JOB | {"SLURM_JOB_PARTITION": "cards"}
    assert script("run.sbatch", "job.yml", "--overwrite", **setting).returncode == 75
    for restarts in (1, 2):
        setting |= {"SLURM_RESTART_COUNT": restarts, "SLURM_GPUS_PER_NODE": 1}
        (srun,) = calls(script("run.sbatch", "job.yml", "--overwrite", **setting))
        assert ("--resume" in srun) == (restarts == 2)


@pytest.mark.parametrize("name", ["run", "bench", "stack", "universe"])
def test_the_last_job_of_an_array_finds_its_folder(script, name):
    # It has the number of the whole array, so Slurm shows all the jobs for it.
    stand_in("scontrol", f"printf '   Command=%s\\n' {shlex.quote(str(JOBS))}/{name}.sbatch{{,}}")
    assert calls(script(f"{name}.sbatch", "out", "fft", **IN_A_JOB, SPLITBOX_JOBS=""))


@pytest.mark.parametrize(
    ("line", "site", "added"),
    [
        ("run", "", "gpus=1 cores=4"),
        ("universe", "8", "gpus=8 cores=4"),
        ("-N3 --cpus-per-gpu 2 stack", "", "gpus=1 cores= --mincpus=1"),
        ("--gpus=3 universe", "", "gpus= cores=4 --nodes=3"),
        ("--gres gpu:a100:2 stack", "8", "gpus= cores=8"),
        ("--gres=tmp:9 -c5 run", "8", "gpus=8 cores= --ntasks-per-node=8 --mincpus=1"),
        ("-G 6 --cpus-per-task=5 universe", "8", "gpus= cores= --ntasks=6 --mincpus=1"),
        ("--ntasks-per-node=3 -c 5 run", "", "gpus=1 cores= --mincpus=1"),
    ],
)
def test_submit_adds_only_what_is_left_open(script, line, site, added):
    stand_in("sbatch", 'echo "gpus=$SBATCH_GPUS_PER_NODE cores=$SBATCH_CPUS_PER_GPU" "${@:1:$#-1}"')
    *options, name = line.split()
    setting = {"SBATCH_GPUS_PER_NODE": site} if site else {}
    words = script("submit", *options, JOBS / f"{name}.sbatch", **setting).stdout.split()
    assert words == [*added.split()[:2], *options, *added.split()[2:]]


@pytest.mark.parametrize(
    ("line", "setting", "cause"),
    [
        ("run.sbatch", IN_A_JOB, "usage"),
        ("run.sbatch job.yml", {}, "with sbatch"),
        ("run.sbatch job.yml", {**IN_A_JOB, "path": "nowhere"}, "not on PATH"),
        ("bench.sbatch out.json", IN_A_JOB, "usage"),
        ("submit job.yml", {}, "usage"),
        ("submit absent.sbatch", {}, "absent.sbatch: no such script"),
        ("submit run.sbatch", {"SPLITBOX_SITE": "absent.sh"}, "absent.sh: no such site file"),
        ("strong-scaling out 1,2 fft", {}, "usage"),
        ("strong-scaling out 1-4 fft 8,8", {}, "node counts"),
        ("strong-scaling out 1,2 fft 8x8", {}, "not a shape"),
        ("strong-scaling out 1,2 ftt 8,8", {}, "unknown command"),
        ("strong-scaling out 1,2 fft 8,8 --transport=auto", {}, "direct or staged"),
        ("weak-scaling out 1,2 fft 8,8 --shape 4,4", {}, "the sweep sets it"),
        ("weak-scaling bin 1,2 fft 8,8", {}, "bin: exists"),
    ],
)
def test_what_is_wrong_is_named(script, line, setting, cause):
    before = folder_state()
    done = script(*line.split(), **setting)
    assert done.returncode != 0
    assert done.stdout == ""
    (message,) = done.stderr.splitlines()
    assert cause in message
    assert folder_state() == before
