"""splitbox-compare, on tiny sizes and on stand-in programs. No real time is asserted."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from harness import HANG_SECONDS, ROOT
from splitbox_analysis.compare import programs
from splitbox_analysis.compare.__main__ import main
from splitbox_analysis.compare.cases import BENCH, CASES, Case
from splitbox_analysis.compare.seeded import SEEDED

STORE = ROOT / "docs" / "benchmarks.jsonl"
# heFFTe fails with -a2a, is wrong though quick with -p2p, and is at its best with -p2p_pl;
# but for pencils, with -a2av -reorder.
STAND_INS = {
    "splitbox": r"""
        [ "$1" = --version ] && echo "MPI      Open MPI, $BUFFERS" && exit
        case "$BUFFERS $*" in host*direct*) echo "splitbox: not CUDA-aware" >&2; exit 2;; esac
        for word; do case $word in --shape=*) shape=${word#*=};; esac; done
        echo "a library's warning"; echo "splitbox $shape" >>bin/log
        printf '{"device": "gpu", "shape": [%s], "median_ms": 20, "peak_bytes": 5e8, ' "$shape"
        echo '"error": 2e-7, "frames_per_second": 400, "points_per_second": 4e6,' \
            '"pairs_per_second": 2e11, "process_grid": [2, 2]}'
    """,
    "speed3d_c2c": """
        case "$* " in *" -a2a "*) exit 1;;
            *"-pencils -ingrid 1 2 2 -outgrid 2 2 1 "*-a2av*-reorder*) s=0.025;;
            *-reorder*) s=0.09;; *" -p2p "*) s=0.001;; *-p2p_pl*) s=0.04;; *) s=0.05;; esac
        echo "Time per run: $s (s)"; echo "Performance:  1 GFlops/s"
        echo "Memory usage: 1280MB/rank"; echo "Max error:    3e-06"
        [ $s != 0.001 ] || echo "ERROR: observed error after heFFTe benchmark exceeds the tolerance"
    """,
    "time-library": r"""
        case "$*" in *"--process-grid 2,2"*) grid=2,2;; *) grid=4,1;; esac
        printf '{"shape": [512, 512, 512], "process_grid": [%s], "median_ms": 21}' $grid
    """,
    "python": r"""
        case "$3 $4" in cuFFT*) ms=10;; VkFFT*=64) ms=12;; VkFFT*) ms=15;; esac
        [ $ms ] && while read -r problem; do
            case "$3 $problem" in cuFFT*double*) [ "$FAULT" ] && echo "$FAULT" >&2 && exit 3;; esac
            echo "plan $3 $4 $problem" >>bin/log; echo '{"planned": true}'
            read -r repeat; echo "time $3 $4" >>bin/log
            echo "{\"median_ms\": $ms, \"peak_bytes\": 1e9}"
        done
        [ "$3" = splitbox ] && echo '{"median_ms": 120}' && exit
        echo '{"median_ms": 200, "peak_bytes": 2e9, "versions": {"CuPy": "14"}}'
    """,
    "nvidia-smi": "echo NVIDIA H100",
    "launch": 'shift; exec "$@"',
    "stuck": "exec sleep 600",
}


@pytest.fixture
def compare(capsys):
    """Returns the standard output, and with `fails`, the standard error too."""

    def run(*words, fails=None):
        if not fails:
            main([*map(str, words)])
            return capsys.readouterr().out
        with pytest.raises(SystemExit, match=fails):
            main([*map(str, words)])
        return capsys.readouterr()

    return run


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, script in STAND_INS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    monkeypatch.setenv("BUFFERS", "host buffers only")
    monkeypatch.setenv("PATH", os.defpath)  # Real peers must not be found.
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return "--programs=bin", "--launcher=bin/launch", "--rounds=1", "--part=compute"


@pytest.fixture
def real(splitbox, monkeypatch):
    monkeypatch.setattr(
        os, "environ", splitbox.environment | {"PYTHONPATH": str(ROOT / "analysis")}
    )
    return f"--programs={splitbox.program.parent}", f"--device={splitbox.device}", "--rounds=1"


def rows(page, start):
    lines = [line for line in page.splitlines() if line.startswith(f"| {start} |")]
    return [[cell.strip() for cell in line.split("|")[2:-1]] for line in lines]


def test_every_row_with_its_floor_and_verdict(compare, stand_ins):
    out, err = compare(*stand_ins, "--json", "-o", "page.md", fails=f"2 of {len(CASES)} rows")
    assert "not measured: splitbox: not CUDA-aware" in err
    assert len(out.splitlines()) == len(CASES) - 2
    assert sorted(os.listdir()) == ["bin", "page.md"]
    page = Path("page.md").read_text("utf-8")

    # A 32nd of a transform of 10 ms, and 4.70 GB at 3000 GB/s; 42.9 GB; 17.2 GB at 39 GB/s.
    assert rows(page, "`perturb` 1024³")[0][1] == "1.88 ms"
    assert rows(page, "`filter` 1024³")[0][1:3] == ["14.3 ms", "1.40"]
    assert rows(page, "`fft --memory 512M` 1024³")[0][1] == "441 ms"
    figures, time, memory = rows(page, "`ics` 1024³")
    assert figures[3:] == ["CuPy 200 ms, 2.00 GB, by five full transforms", "0.100"]
    assert time == ["GPU", "≤ 14 ms", "20.0", "**no**"]
    assert memory == ["GPU", "≤ 1.3 boxes of memory", "0.116", "yes"]
    assert rows(page, "`fft` 1024³")[1][2:] == ["2.00", "**no**"]
    figures, time, _ = rows(page, "`fft --real --precision double` 1280³")
    assert (figures[1], time[1:]) == ("33.6 ms", ["≤ 43.6 ms", "20.0", "yes"])
    assert figures[3].endswith("array; VkFFT 12.0 ms, 1.00 GB, with `coalescedMemory=64`")
    figures, verdict = rows(page, "`fft` 4,294,967,296, 4 ranks †")
    assert figures[-2] == "cuFFT 10.0 ms, 1.00 GB, on one rank, in one plan for the whole array"
    assert verdict[-2:] == ["2.00", "yes"]
    assert "Measured: 0 of 30." in page
    assert rows(page, "`watershed` 8192²")[1][2:] == ["3355", "**no**"]
    assert rows(page, "`lingo` 500,000²")[1][2:] == ["200", "yes"]

    # A peer that is missing costs only its own figure.
    figures, verdict = rows(page, "`fft` 256³, 2 ranks")
    assert figures[0].startswith("20.0 ms, 0.500 GB")
    assert (figures[1], verdict[-1]) == ("FFTW-MPI did not run", "no figure")
    assert "Not measured: `fft --transport direct` 512³, 4 ranks;" in page
    assert rows(page, "`fft --transport peer` 512³, 4 ranks †")[0][-1] == "0.500 ‡"
    figures, verdict = rows(page, "`fft --process-grid 2,2 --transport peer` 512³, 4 ranks †")
    assert (figures[-1], verdict[-1]) == ("0.800 ‡", "no figure")
    assert page.count("‡") == 3

    figures, verdict = rows(page, "`library --process-grid 2,2` 512³, 4 ranks †")
    assert figures[-2:] == ["splitbox bench fft 20.0 ms, 0.500 GB", "1.05"]
    assert verdict[1:] == ["≤ 1.03 of the peer's time", "1.05", "**no**"]
    assert "For `library` 512³, 4 ranks: `the peer's process_grid was [2, 2], and not [4," in page
    assert "For `library --process-grid" not in page
    assert rows(page, "`python --real` 256³, 2 ranks")[1][2:] == ["0.600", "yes"]
    assert page.count("overhead and not scaling") == 2
    assert "1 NVIDIA H100" in page
    assert "- CuPy 14" in page


def test_the_seeded_sizes_follow_their_rules():
    sweep, others = SEEDED[:30], SEEDED[30:]
    sides = [side for case in sweep for side in case.shape]
    assert all(256 <= side <= 2048 and 210**11 % side == 0 for side in sides)
    assert all(len(set(case.shape)) == 3 for case in sweep)
    odd_rows = {(case.kind, case.precision) for case in sweep if case.shape[-1] % 2}
    assert len(odd_rows) >= 3
    assert len({case.line for case in sweep}) == len({case.line for case in others}) == 4
    assert sum(all(30030**14 % side for side in case.shape) for case in others) == 8


def test_the_sweep_reports_its_worst_cases(compare, stand_ins):
    page = compare(*stand_ins, "--part=sweep")
    # The smallest box has 0.588 GB, and so a floor of 1.18 ms. Eight have one above 20 / 1.3 ms.
    assert "Measured: 30 of 30." in page
    assert "floor: met by 8 of 30. **The worst case is 17.0**, for `fft` 540 " in page
    assert "peer's time: met by 0 of 30. **The worst case is 2.00**" in page
    assert "## Targets" not in page

    # No peer is timed while another plans, and a plan that may take a second array waits.
    log = Path("bin/log").read_text().splitlines()
    steps = "".join(line[0] for line in log if line != "splitbox 8,8")
    assert re.fullmatch(r"([ps]{5}tttt|[ps]{4}tttpt){30}", steps)
    late = log.index("plan VkFFT coalescedMemory=128 real double 2025,1750,1920")
    assert log[late - 1].startswith("time")


def test_one_seeded_size_with_a_failing_peer_or_none(compare, stand_ins, monkeypatch):
    monkeypatch.setenv("FAULT", "no memory")
    chosen = *stand_ins, "--part=sweep", "--rows=280,1960,768|1440,504,320"
    page = compare(*chosen)
    assert "with `coalescedMemory=64`; cuFFT did not run | 1.67 |" in page
    assert "cuFFT did not run: `python ended with 3: no memory`" in page
    assert page.count("cuFFT 10.0 ms") == 1

    Path("bin/log").unlink()
    assert "peer's time: no figure" in compare(*chosen, "--no-peers")
    assert "plan" not in Path("bin/log").read_text()


def test_a_resident_peer_that_hangs_is_stopped(stand_ins):
    peer = programs.Resident(programs.Programs(Path(), (), 0.1), "bin/stuck")
    peer.send("anything")
    with pytest.raises(programs.BenchmarkError, match="stuck was stopped"):
        peer.receive()


def test_later_rows_replace_earlier_ones(compare, stand_ins, monkeypatch):
    Path("a.jsonl").write_text(compare(*stand_ins, "--rows=peer|staged", "--json"))
    monkeypatch.setenv("BUFFERS", "takes device buffers")
    later = "--commands", "fft", "--rows=transport", "--skip=staged", "--heffte-version=2.4.1"
    Path("b.jsonl").write_text(compare(*stand_ins, *later, "--rounds=2", "--json"))
    page = compare("--results", "a.jsonl", "b.jsonl", "--link-speed=10")

    peer, direct, staged = (
        rows(page, f"`fft --transport {name}` 512³, 4 ranks †")[0][1:]
        for name in ("peer", "direct", "staged")
    )
    heffte = "heFFTe 40.0 ms, over {}, with a scaling that splitbox leaves out, with `-p2p_pl{}`"
    on_device = heffte.format("CUDA-aware MPI", "")
    on_host = heffte.format("MPI through the host", " -no-gpu-aware")
    assert peer == ["2.15 ms", "9.31", on_device, "0.500", "A"]
    assert direct == ["2.86 ms", "6.98", on_device, "0.500", "A"]
    assert staged == ["80.5 ms", "0.248", on_host, "0.500", "B"]
    assert "heFFTe 2.4.1" in page

    figures, verdict = rows(page, "`fft --process-grid 2,2 --transport direct` 512³, 4 ranks †")
    assert figures[1] == "3.58 ms"
    assert figures[3].endswith("with `-a2av -reorder`")
    assert verdict[1:4] == ["≤ 0.7 of the peer's time", "0.800", "**no**"]
    assert len(rows(page, "`fft --process-grid 2,2 --transport staged` 512³, 4 ranks †")) == 1


def test_the_page_and_the_readme_follow_the_stored_measurements(compare, tmp_path):
    store, page, readme = (tmp_path / name for name in ("a.jsonl", "page.md", "README.md"))
    text = (ROOT / "README.md").read_text("utf-8")
    readme.write_text(re.sub(r"(?m)^\| FFT, .*\n", "", text), "utf-8")
    compare("--results", STORE, "--store", store, "-o", page, "--readme", readme)
    cure = "generate it as docs/speed.md describes"
    assert page.read_bytes() == STORE.with_suffix(".md").read_bytes(), cure
    assert readme.read_text("utf-8") == text, cure
    assert "| FFT, 1024³ complex |" in text
    assert store.read_bytes() == STORE.read_bytes()


def test_one_row_is_measured_again(compare, stand_ins):
    store, readme = Path(shutil.copy(STORE, ".")), Path(shutil.copy(ROOT / "README.md", "."))
    files = "--store", store, "--readme", readme, "-o", "page.md"
    compare(*stand_ins, "--rows=gpu ics: 1024,1024,1024", "--commit=abc1234", *files)

    pairs = zip(*(path.read_text().splitlines() for path in (STORE, store)))
    (new,) = (json.loads(after) for before, after in pairs if after != before)
    assert (new["name"], new["machine"]["commit"]) == ("ics: 1024³", "abc1234")
    page = Path("page.md").read_text("utf-8")
    ours, *_, machine = rows(page, "`ics` 1024³")[0]
    assert ours.startswith("20.0 ms, 0.500 GB")
    assert re.search(rf"\*\*{machine}:\*\* .*, at commit abc1234\.\n", page)
    assert rows(page, "`fft` 1024³")[0][-1] != machine
    assert "| 20.0 ms in 0.500 GB | CuPy 200 ms in 2.00 GB, by five" in readme.read_text("utf-8")
    assert len(os.listdir()) == 4


def test_a_program_that_hangs_is_stopped(compare, stand_ins):
    only = "--device=gpu", "--rows=fft --transport peer", "--launcher=bin/stuck", "--timeout=1"
    assert "splitbox was stopped after 1 s" in compare(*stand_ins, *only, fails="1 of 1").err


def test_failures_beside_a_row_are_told(compare, stand_ins):
    Path("bin/python").write_text(
        "#!/bin/sh\n[ $3 = cuFFT ] && printf -- '---\\nno device\\nbye\\n' >&2 && exit 3\n"
        f"[ -e ran ] && exit 9\ntouch ran\n{STAND_INS['python']}"
    )
    chosen = "--rows=gpu (ics|perturb): 1024,1024,1024|fft --transport direct", "--rounds=2"
    page, err = compare(*stand_ins, *chosen, fails="1 of 3 rows")
    assert "---\nno device\nbye\n" in err
    for text in page, err:
        assert "the floor's cuFFT failed: python ended with 3: no device" in text
        assert "CuPy failed in round 2: python ended with 9" in text

    raised = "Traceback (most recent call last):\n  File x\nOSError: no driver\n\nSee the manual.\n"
    assert programs.reason("python", 1, f"A warning\n{raised}") == "OSError: no driver"


def test_one_shape_does_not_pass_for_a_standard_row(compare):
    words = "--list", "--device=gpu", "--shape=512,512,512", "--ranks=4", "--transport=peer"
    assert compare(*words) == "gpu fft --transport peer: 512³, 4 ranks, beside cuFFT and VkFFT\n"


def test_an_interrupt_is_quiet(compare, stand_ins, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(programs.Programs, "bench", interrupt)
    assert compare(*stand_ins, "--device=cpu", fails="^130$").err == ""
    assert os.listdir() == ["bin"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--results bad.jsonl", "bad.jsonl, line 2: not a result of --json: it has no 'median_ms'"),
        ("--results absent.jsonl", "absent.jsonl: No such file or directory"),
        ("--results ./page.md", "page.md: is an input"),
        ("--results bad.jsonl --rows fft", "--rows has no effect with --results"),
        ("--store bad.jsonl", "bad.jsonl, line 2: not a result of --json"),
        ("--store page.md", "page.md: is an input"),
        ("--readme bad.jsonl", "--readme needs --store"),
        ("--readme bad.jsonl --store a.jsonl", "--readme: has no table"),
        ("--ranks 1", "--ranks has no effect without --shape"),
        ("--shape 8,8 --part whole", "--part has no effect with --shape"),
        ("--shape 8,8 --precision double", "needs --device gpu"),
        ("--rows nothing", "no row is chosen"),
        ("--programs .", "splitbox is not in"),
        ("-o absent/page.md", "absent: is not a folder"),
        ("-o bin", "bin: is a folder"),
    ],
)
def test_bad_input_leaves_the_page(compare, stand_ins, monkeypatch, words, cause):
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.defpath}")
    machine = {"cpu": "", "cores": 1, "gpus": [], "versions": []}
    line = {"name": "fft: 8²", "device": "cpu", "ranks": 1, "machine": machine, "splitbox": {}}
    Path("bad.jsonl").write_text(f"\n{json.dumps(line)}\n")
    Path("page.md").write_text("earlier")
    assert cause in compare("-o", "page.md", *words.split(), fails="^2$").err
    assert Path("page.md").read_text() == "earlier"


def test_beside_the_other_ffts(splitbox, compare, real):
    if splitbox.device == "gpu" and not find_spec("cupy"):
        pytest.skip("CuPy is not installed")
    if splitbox.device == "cpu" and not splitbox.program.with_name("peer-fftw-mpi").exists():
        pytest.skip("peer-fftw-mpi has not been built")
    result = json.loads(compare(*real, "--shape=16,16,16", "--real", "--ranks=2", "--json"))
    assert (result["splitbox"]["shape"], result["splitbox"]["ranks"]) == ([16, 16, 16], 2)
    assert result["peer"]["peak_bytes"] >= 16**3 * 4 / 2
    assert 0 < result["peer"]["error"] < 1e-5


@pytest.fixture
def small_row(compare, real, monkeypatch):
    """Measures one row like a standard one, but with a small and uneven shape."""

    def measure(device, line, peer, ranks):
        case = Case(device, line, (15, 14, 9), peer, ranks=ranks, most_repeats=2)
        monkeypatch.setattr("splitbox_analysis.compare.__main__.CASES", [case])
        result = json.loads(compare(*real, f"--device={device}", "--part=compute", "--json"))
        assert 0 < result["splitbox"]["error"] < 1e-5
        assert 0 < result["peer"]["error"] < 1e-5
        assert result["warnings"] == []
        return result

    return measure


@pytest.fixture
def time_library(splitbox):
    program = splitbox.program.with_name("time-library")
    if not program.exists():
        pytest.skip("time-library has not been built")
    return program


def test_the_library_beside_the_program(splitbox, time_library, small_row):
    result = small_row(splitbox.device, "library --real --process-grid 2,2", BENCH, 4)
    assert result["splitbox"]["process_grid"] == result["peer"]["process_grid"] == [2, 2]


@pytest.mark.parametrize(
    ("call", "first_skipped", "message"),
    [
        ("forward", 3, "the spectrum is wrong"),
        ("inverse", 3, "the field is wrong"),
        ("inverse", 4, ""),
    ],
)
def test_a_library_that_skips_its_last_run_is_noticed(
    splitbox, time_library, call, first_skipped, message
):
    """Out of place, the earlier runs have left results that look right."""
    Path("skip.c").write_text(f"""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        int splitbox_fft_{call}(void *fft, void *from, void *to) {{
            static int calls;
            int (*real)(void *, void *, void *) = dlsym(RTLD_NEXT, __func__);
            return ++calls < {first_skipped} ? real(fft, from, to) : 0;
        }}
    """)
    subprocess.run(["cc", "-shared", "-fPIC", "skip.c", "-o", "skip.so"], check=True)
    options = f"--device={splitbox.device}", "--shape=6,5,7", "--repeat=2", "--out-of-place"
    # A build with sanitizers otherwise wants their library to be loaded first.
    preload = {
        "LD_PRELOAD": "./skip.so",
        "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
    }
    done = subprocess.run(
        [time_library, *options],
        env=splitbox.environment | preload,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        check=False,
    )
    assert (done.returncode, "median_ms" in done.stdout) == ((1, False) if message else (0, True))
    assert message in done.stderr


def test_python_beside_mpi4py_fft(small_row):
    if not find_spec("mpi4py_fft"):
        pytest.skip("mpi4py-fft is not installed")
    assert "mpi4py-fft" in small_row("cpu", "python --real", "mpi4py-fft", 2)["peer"]["versions"]


def test_a_whole_run(compare, real):
    lines = compare(*real, "--rows=(ics|sobel): from", "--gib=0.001", "--json")
    drawn, result = map(json.loads, lines.splitlines())
    assert drawn["splitbox"]["output_bytes"] > 60**3 * 4
    assert 0 < drawn["splitbox"]["error"] < 1e-5
    assert 0 < result["splitbox"]["error"] < 1e-5
    assert drawn["alone"]["read_ms"] == 0
    assert result["splitbox"]["shape"] == [96, 48, 48]
    assert result["splitbox"]["output_bytes"] > 96 * 48 * 48 * 4
    assert os.listdir() == []

    result["splitbox"] |= {"median_ms": 6000, "peak_bytes": 3e8, "tenth_peak_bytes": 2e8}
    result["alone"] |= {"start_ms": 1000, "read_ms": 2000, "compute_ms": 800, "write_ms": 4400}
    box = result | {"name": "fft: from a box in npy", "alone": result["alone"] | {"overlap": False}}
    Path("a.jsonl").write_text(f"{json.dumps(result)}\n{json.dumps(box)}")
    page = compare("--results=a.jsonl")
    figures, time, memory = rows(page, "`sobel` from float32 npy")
    assert figures[3:6] == ["6.50 s", "6.00 s", "0.923"]
    assert (time[-1], memory[-2:]) == ("yes", ["1.50", "**no**"])
    assert rows(page, "`fft` from a box in npy")[0][3] == "10.0 s"

    # So small a program's peak is only what it has inherited.
    result["splitbox"]["tenth_peak_bytes"] = (
        programs.Programs(Path(), (), 9).run("true").resident_bytes
    )
    Path("a.jsonl").write_text(json.dumps(result))
    assert rows(compare("--results=a.jsonl"), "`sobel` from float32 npy")[2][-1] == "no figure"


def test_a_whole_run_with_a_wrong_output_is_not_reported(splitbox, compare, real):
    Path("bin").mkdir()
    Path("bin/splitbox").write_text(
        f'#!/bin/sh\n[ "$1" = sobel ] && set -- "$@" --magnitude=l2\nexec {splitbox.program} "$@"\n'
    )
    Path("bin/splitbox").chmod(0o755)
    chosen = "--programs=bin", "--rows=sobel: from", "--gib=0.0001", "--json"
    out, err = compare(*real, *chosen, fails="1 of 1 rows")
    assert out == ""
    assert "not measured: read-back: the output of sobel is wrong" in err
    assert os.listdir() == ["bin"]
