"""The benchmarks report what they should, and fail on a wrong result. No time is asserted."""

import json
import os
import subprocess

import pytest


@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (1, []),
        (3, ["--real"]),
        (3, ["--dims=1"]),
        (1, ["--dims=2", "--real", "--precision=double"]),
    ],
)
def test_json(splitbox, ranks, options):
    line = ["bench", "fft", "--shape=12,10,9", "--repeat=3", "--json", "--io=.", *options]
    result = json.loads(splitbox(*line, ranks=ranks))
    assert 0 < result.pop("min_ms") <= result.pop("median_ms") <= result.pop("max_ms")
    assert 0 < result.pop("error") < (1e-12 if "--precision=double" in options else 1e-5)
    assert result.pop("peak_bytes") >= 12 * 10 * 9 * 4 / ranks
    assert result.pop("write_ms") > 0
    assert result.pop("read_ms") > 0

    exchanges = ranks > 1 and not any("--dims" in option for option in options)
    assert (result.pop("exchange_ms") > 0) == exchanges
    assert result.pop("process_grid", None) == ([ranks, 1] if exchanges else None)
    automatic = {"cpu": "direct", "gpu": "peer"}[splitbox.device]
    assert result == {
        "command": "fft",
        "shape": [12, 10, 9],
        "nodes": 1,
        "ranks": ranks,
        "device": splitbox.device,
        "transport": (splitbox.transport or automatic) if exchanges else "none",
    }
    assert os.listdir() == []


def test_text(splitbox):
    report = splitbox("bench", "fft", "--shape=16,16", ranks=2)
    assert report.startswith(f"fft: 16 x 16 on {splitbox.device}")
    assert report.count("in 10 runs") == 1


STACK_BENCHMARKS = [
    "switchtime --shape=40,6,8 --polarity=either --kernel=zero",
    "switchtime --shape=7,5,3 --half-width=9 --edge=nearest",
    "sobel --shape=4,20,33 --magnitude=l2 --dtype=uint8 --scale=20",
    "smooth --shape=50,40",
    "shift --shape=3,30,40 --interp=cubic",
    "correct --shape=20,9,36 --normalise",
    "correct --shape=50,41 --despeckle=0 --normalise",
    "patches --shape=30,20,3 --stride=2 --radius=2 --border=drop",
    "patches --shape=4,14,15,2",
    "watershed --shape=200,150 --invert",
    "watershed --shape=200,150 --min-depth=0.02 --min-value=-0.05",
    "watershed --shape=4,90,100 --min-depth=0.01",
    "distance --shape=200,150",
    "distance --shape=4,50,60 --min-value=-0.03",
    "distance --dims=3 --shape=40,50,45",
    "distance --dims=3 --shape=3,20,30,25",
    "psf --shape=200,300 --size=7,5 --grid=2,3",
    "blur --shape=3,90,260",
    "deblur --shape=3,50,40 --size=5,9 --grid=3,2 --iterations=2",
    "blur --dims=3 --shape=4,9,10,12 --size=4,3,5",
    "deblur --dims=3 --shape=20,35,40 --iterations=4",
]


@pytest.mark.parametrize("line", STACK_BENCHMARKS)
def test_stack_commands_are_checked(splitbox, line):
    result = json.loads(splitbox("bench", *line.split(), "--repeat=1", "--json", "--io=.", ranks=3))
    assert 0 <= result["error"] < 1e-6
    assert min(result[key] for key in ("median_ms", "peak_bytes", "read_ms", "write_ms")) > 0
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("options", "rate", "work"),
    [("--motions=affine", "frames_per_second", 3), ("--subset=31", "points_per_second", 3 * 196)],
)
def test_dic_is_checked_in_pixels(splitbox, options, rate, work):
    result = json.loads(splitbox("bench", "dic", "--shape=3,100,100", options, "--json", ranks=2))
    assert 0 < result["error"] < 0.003
    assert result[rate] == pytest.approx(1e3 * work / result["median_ms"], 1e-4)


TABLE_BENCHMARKS = [
    "resample --shape=234,257",
    "resample --shape=3,70,33 --rate-in=3 --rate-out=2 --method=nearest --band-start=0.25",
    "resample --shape=3,6,16 --rate-in=2 --rate-out=3",
    "resample --shape=3,5,17 --rate-in=3 --rate-out=2 --method=linear",
    "elementop --shape=500,7",
    "lingo --shape=50,5000 --min-similarity=0.3 --histogram --full-matrix",
]


@pytest.mark.parametrize("line", TABLE_BENCHMARKS)
def test_table_commands_are_checked(splitbox, line):
    result = json.loads(splitbox("bench", *line.split(), "--repeat=1", "--json", ranks=3))
    assert 0 <= result["error"] < 1e-6
    if line == TABLE_BENCHMARKS[0]:
        assert result["real_time"] == pytest.approx(234 * 512 / 2496e3 / result["median_ms"], 1e-4)
    if "lingo" in line:
        assert result["pairs_per_second"] == pytest.approx(250000e3 / result["median_ms"], 1e-4)


@pytest.mark.parametrize(
    ("line", "ranks"),
    [
        ("filter --shape=24,20,16 --gaussian=1.5", 3),
        ("power --shape=24,20,16", 3),
        ("power --shape=24,20,16 --cross --multipoles --cylindrical --correlation", 3),
        ("power --shape=24,20,16 --dims=2 --log-bins=9 --correlation", 1),
        ("filter --shape=24,20,16 --tophat=2 --inverse-laplacian --derivative=1", 3),
        ("filter --shape=24,20,16 --dims=2 --tophat=2 --derivative=1 --gaussian=1", 1),
        ("ics --shape=24,20,16 --lpt=2 --fields=hires,lowres", 3),
        ("perturb --shape=24,20,16 --lpt=2 --redshift=0", 3),
        ("deposit --shape=24,20,16 --scheme=tsc --interlace --deconvolve", 3),
        ("ics --shape=24,20,16 --lpt=2 --filter=sharp-k", 1),
        ("ics --shape=24,20,16 --lpt=2 --lowres-dim=18", 3),
        ("ics --hires-dim=24,20,16 --fields=lowres,deltak --paired", 3),
    ],
)
def test_other_commands(splitbox, line, ranks):
    words = line.split()
    result = json.loads(splitbox("bench", *words, "--repeat=2", "--json", "--io=.", ranks=ranks))
    assert (result["command"], result["shape"]) == (words[0], [24, 20, 16])
    assert 0 < result["error"] < 1e-5
    assert min(result["median_ms"], result["write_ms"], result["read_ms"]) > 0
    assert os.listdir() == []


def test_what_cannot_be_checked_is_named(splitbox):
    line = "bench", "deblur", "--shape=1,9,9", "--iterations=2", "--repeat=1"
    assert "not checked: the iterations after the first" in splitbox(*line, "--size=7")
    result = json.loads(splitbox(*line, "--size=121", "--json"))
    assert (result["error"], result["unchecked"]) == (None, "the iterations after the first")


# A kernel that does nothing, or with /2 half of its work, once the first run is over.
FAULTY_KERNELS = [
    ("sb_box_forward", "fft --shape=12,10,9", "the spectrum"),
    ("sb_box_inverse", "fft --shape=12,10,9 --real", "the field"),
    ("sb_box_run_with_step/2", "filter --shape=12,10,9", "the blurred field"),
    ("sb_box_run_with_step/2", "power --shape=12,10,9", "the power"),
    ("sb_add_to_bins/2", "power --shape=12,10,9 --cross", "the power"),
    ("sb_square_modes", "power --shape=12,10,9 --correlation", "the correlation function"),
    ("sb_box_run_with_step/2", "filter --shape=12,10,9 --tophat=2", "the filtered field"),
    ("sb_box_run_with_step/2", "ics --shape=16,16,16 --fields=hires_vy", "hires_vy"),
    ("sb_box_run_with_step/2", "ics --shape=16,16,16", "hires_density"),
    ("sb_make_modes/2", "ics --shape=16,16,16 --fields=deltak", "deltak"),
    ("sb_fold_modes/2", "ics --shape=16,16,16 --fields=lowres_vy", "lowres_vy"),
    ("sb_sample_planes", "ics --shape=16,16,16 --lowres-dim=5 --fields=lowres_vx", "lowres_vx"),
    ("sb_sample_planes", "ics --shape=16,16,16 --lpt=2", "lowres_vx_2LPT"),
    ("sb_add_square/2", "ics --shape=16,16,16 --lpt=2", "the source of the second order"),
    ("sb_deposit_particles/2", "perturb --shape=24,20,16", "the density"),
    ("sb_make_modes", "perturb --shape=24,20,16", "the velocity"),
    ("sb_make_modes/2", "particles --shape=16", "the density"),
    ("sb_box_run_with_step/2", "particles --shape=16 --lpt=1", "a position"),
    ("sb_form_products", "particles --shape=16 --lpt=2", "a position"),
    ("sb_form_products/2", "particles --shape=16", "a position"),
    ("sb_make_particles/2", "particles --shape=16", "a position"),
    ("sb_spread_particles/2", "deposit --shape=24,20,16", "the density"),
    ("sb_search_steps/2", "switchtime --shape=40,6,8", "the result"),
    ("sb_convolve/2", "smooth --shape=4,20,33", "the result"),
    ("sb_find_edges", "sobel --shape=4,20,33 --dtype=uint8", "the result"),
    ("sb_correct_frames/2", "correct --shape=4,20,33", "the result"),
    ("sb_sum_corrected_frames/2", "correct --shape=4,20,33 --normalise", "the result"),
    ("sb_convolve_along_z/2", "smooth --dims=3 --shape=9,20,33 --sigma=5,1,1", "the result"),
    ("sb_find_surfaces/2", "sobel --dims=3 --shape=9,20,33", "the result"),
    ("sb_cut_patches/2", "patches --shape=14,15,2", "the result"),
    ("sb_run_distance_pass", "distance --dims=3 --shape=20,30,40", "the result"),
    ("sb_run_distance_pass/2", "distance --dims=3 --shape=20,30,40", "the result"),
    ("sb_run_distance_pass/2", "distance --shape=3,50,40", "the result"),
    ("sb_relax", "watershed --shape=90,100 --min-depth=0.02", "the result"),
    ("sb_raise_levels/2", "watershed --shape=90,100 --min-depth=0.02", "the result"),
    ("sb_relax", "watershed --dims=3 --shape=30,40,50 --min-depth=0.02", "the result"),
    ("sb_rename_trees", "watershed --shape=3,50,40", "the result"),
    ("sb_rename_trees", "label --dims=3 --shape=40,50,60 --memory=300K", "the result"),
    ("sb_number_components/2", "label --dims=3 --shape=90,100,110", "the result"),
    ("sb_build_pyramid", "dic --shape=1,100,100", "the result"),
    ("sb_fit_subsets", "dic --shape=1,100,100 --subset=31", "the result"),
    ("sb_place_lenses/2", "psf --shape=200,300 --size=7,5 --grid=2,3", "the result"),
    ("sb_apply_blur/2", "blur --shape=2,50,40 --size=5", "the result"),
    ("sb_correct_estimate/2", "deblur --shape=1,50,40 --size=5 --iterations=4", "the result"),
    ("sb_box_run_with_step/2", "blur --dims=3 --shape=9,10,12 --size=3", "the result"),
    ("sb_box_run_with_steps/2", "deblur --dims=3 --shape=9,10,12 --iterations=4", "the result"),
    ("sb_cut_band/2", "resample --shape=234,257", "the result"),
    ("sb_apply_to_elements/2", "elementop --shape=500,7", "the result"),
    ("sb_compare/2", "lingo --shape=50,500", "the result"),
]


@pytest.mark.parametrize(("kernel", "line", "what"), FAULTY_KERNELS)
def test_a_kernel_that_skips_work_fails(splitbox, kernel, line, what):
    program = splitbox.program.with_name("splitbox-faulty-kernels")
    if not program.exists():
        pytest.skip(f"{program.name} has not been built")
    words = splitbox.command("bench", *line.split(), "--repeat=1", "--json")
    environment = splitbox.environment | {"SKIP_KERNEL": kernel}
    done = subprocess.run(
        [program, *words[1:]], env=environment, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"splitbox: bench: {what} is wrong")


@pytest.mark.parametrize("option", ["--size=3", "--save-molecules=saved.smi"])
def test_an_option_of_another_benchmark_is_refused(splitbox, option):
    message = splitbox.refuses("bench", "sobel", "--shape=1,8,8", option)
    assert f"{option.partition('=')[0]}: is only for" in message
