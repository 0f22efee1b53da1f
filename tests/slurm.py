"""A throw-away Slurm cluster on this machine: two nodes, each with 8 CPUs and 2 GPUs on paper."""

import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import CROWDED

PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "mungekey", "ip", "unshare", "nsenter")
# srun listens on every interface whatever slurm.conf says, so the network has only loopback. When
# the first process of a PID namespace ends, all its others do.
ISOLATED = ("unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child")
HANG_SECONDS = 180
ENDS = ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL")

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
SlurmdSpoolDir={home}/%n
TmpFS={home}/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=1
SlurmdLogFile={home}/%n.log
SlurmdDebug=verbose
GresTypes=gpu,scratch
NodeName=DEFAULT CPUs=8 Sockets=1 CoresPerSocket=8 RealMemory=8192 Gres=gpu:paper:2,scratch:100
NodeName=node1 NodeAddr=127.0.0.1 Port=6821
NodeName=node2 NodeAddr=127.0.0.1 Port=6822
PartitionName=main Nodes=ALL Default=YES OverSubscribe=FORCE:8
PartitionName=other Nodes=ALL
EnforcePartLimits=ALL
"""

# Slurm does not resolve names while 127.0.0.1 is the only address. Open MPI tells nodes apart by
# their host names. The cluster lasts until its standard input closes or a daemon ends.
BOOT = """\
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mungekey --create --keyfile="$PWD/munge.key"
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" \
    --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed" --log-file="$PWD/munge.log"
slurmctld -D &
for node in node1 node2; do
    unshare --uts sh -c "hostname $node && exec slurmd -D -N $node" &
done
touch booted
cat <&0 &
wait -n
"""


def wait_for(condition, explain):
    deadline = time.monotonic() + HANG_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)
    return result


class Cluster:
    def __init__(self, boot, environment, home):
        self.boot, self.environment, self.home = boot, environment, home
        self.released = set()

    def attempt(self, *words, env=None, folder=None):
        """Runs a command as on the login node, by default in the current folder."""
        spaces = Path(f"/proc/{self.boot.pid}/ns")
        inside = [
            f"--net={spaces}/net",
            f"--mount={spaces}/mnt",
            f"--pid={spaces}/pid_for_children",
        ]
        return subprocess.run(
            ["nsenter", *inside, "env", "--chdir", folder or Path.cwd(), *map(str, words)],
            env={**self.environment, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
            check=False,
        )

    def __call__(self, *words, **options):
        done = self.attempt(*words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def submit(self, *words, **options):
        """Runs a command that submits jobs, and returns them."""
        ids = re.findall(r"Submitted batch job (\d+)", self(*words, **options))
        return [Job(self, number, options.get("folder") or Path.cwd()) for number in ids]

    def sbatch(self, *words, **options):
        (job,) = self.submit("sbatch", *words, **options)
        return job

    def has_logged(self, text):
        """Whether either node has."""
        return any(text in path.read_text() for path in self.home.glob("node?.log"))

    def states(self):
        """The state and the number of restarts of every job. It also hastens requeued ones."""
        columns = "--Format=JobID,State,RestartCnt"
        lines = self("squeue", "--noheader", "--states=all", columns).splitlines()
        jobs = {job: (state, int(restarts)) for job, state, restarts in map(str.split, lines)}
        for job, (state, restarts) in jobs.items():
            # Slurm holds a requeued job back for two minutes. If it starts while a step of its last
            # run still has a socket, or within the same second, the nodes take it for that run.
            waits = state == "PENDING" and restarts > 0 and (job, restarts) not in self.released
            if waits and not any(self.home.glob(f"node?/node?_{job}.*")):
                self.released.add((job, restarts))
                self("scontrol", "update", f"JobId={job}", "StartTime=now+2")
        return jobs


class Job:
    def __init__(self, cluster, number, folder):
        self.cluster, self.id, self.folder = cluster, number, folder

    def record(self):
        return dict(re.findall(r"(\S+?)=(\S*)", self.cluster("scontrol", "show", "job", self.id)))

    @property
    def log(self):
        path = self.folder / f"slurm-{self.id}.out"
        return path.read_text() if path.exists() else ""

    def wait_for(self, condition):
        """Fails as soon as the job has ended without meeting the condition."""

        def is_met():
            if condition():
                return True
            assert self.cluster.states()[self.id][0] not in ENDS or condition(), self.log
            return False

        wait_for(is_met, lambda: f"{self.record()}\n{self.log}")

    def end(self):
        """Waits for the job's last run, and returns its state and its number of restarts."""

        def last_state():
            state = self.cluster.states()[self.id]
            return state[0] in ENDS and state

        return wait_for(last_state, lambda: f"{self.record()}\n{self.log}")


def skip_unless_possible(environment):
    if os.geteuid() != 0:
        pytest.skip("only root can start Slurm")
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=environment["PATH"])]:
        pytest.skip(f"starting Slurm needs {', '.join(missing)}")
    trial = subprocess.run([*ISOLATED, "true"], capture_output=True, text=True, check=False)
    if trial.returncode != 0:
        pytest.skip(f"Slurm cannot have namespaces of its own: {trial.stderr.strip()}")


def configure(home):
    (home / "slurm.conf").write_text(CONFIGURATION.format(home=home))
    # A GPU must be a character device, but any will do.
    gpus = f"Name=gpu Type=paper File={home}/gpu[0-1] Flags=nvidia_gpu_env\n"
    (home / "gres.conf").write_text(gpus)
    (home / "gpu0").symlink_to("/dev/null")
    (home / "gpu1").symlink_to("/dev/zero")
    for folder in ("state", "node1", "node2"):
        (home / folder).mkdir()


@contextmanager
def start_cluster(home, programs):
    """`home` is an empty folder with a short path, for sockets. `programs` goes first on PATH."""
    foreign = ("SLURM", "SBATCH", "SRUN", "SQUEUE", "SCANCEL", "SINFO", "SPLITBOX", "CUDA_VISIBLE")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(foreign)}
    environment |= CROWDED | {
        "PATH": f"{programs}:{os.environ['PATH']}:/usr/sbin",
        "SLURM_CONF": str(home / "slurm.conf"),
        # With Slurm 22.05's tree, a rank now and then leaves MPI_Init early and crashes another.
        "SLURM_PMIX_FENCE": "ring",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl_tcp_if_include": "lo",
        "OMPI_MCA_oob_tcp_if_include": "lo",
    }
    skip_unless_possible(environment)
    configure(home)
    log = home / "daemons.log"
    with log.open("w") as output:
        boot = subprocess.Popen(
            [*ISOLATED, "bash", "-c", BOOT],
            cwd=home,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        )
    cluster = Cluster(boot, environment, home)

    def is_up():
        assert boot.poll() is None, log.read_text()
        states = ("sinfo", "--noheader", "--partition=main", "--format=%D %t")
        return (home / "booted").exists() and cluster.attempt(*states).stdout == "2 idle\n"

    with boot:
        wait_for(is_up, log.read_text)
        yield cluster
