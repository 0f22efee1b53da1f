"""make.py PROGRAM ARCHIVE: keeps what a release makes of commands.txt, with the inputs."""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

COMMANDS = Path(__file__).with_name("commands.txt").read_text()


def write_inputs():
    rng = np.random.default_rng(0)
    dark = np.arange(10)[:, None, None] > 2 + np.indices((12, 14))[1] // 3
    np.save("stack.npy", rng.normal(1000 - 200 * dark, 5).astype("u2"))
    np.save("echoes.npy", rng.normal(size=(4, 4, 5, 4)).astype("f4").view("c8"))
    np.save("series.npy", rng.normal(size=400).astype("f4"))
    speckle = ndimage.gaussian_filter(rng.random((40, 44)), 1.2, mode="wrap")
    np.save("moving.npy", np.float32([np.roll(speckle, i, 1) for i in range(2)]))
    cells = rng.integers(0, 4000, (2, 2, 9, 10), "u2")
    tifffile.imwrite("cells.tif", cells, imagej=True, metadata={"axes": "TCYX"})
    Path("frames").mkdir()
    for number, frame in zip((9, 10), cells[0]):
        tifffile.imwrite(f"frames/{number}.tif", frame)
    Path("shifts.csv").write_text("dx,dy\n0.5,-1\n2,0.25\n")
    Path("poses.txt").write_text("# tx ty angle\n0 0 0\n1 0.5 0.2\n")
    np.savetxt("matrix.txt", rng.random((14, 14)), "%.2f")
    Path("molecules.smi").write_text("CCCCO butanol\nOc1ccccc1 phenol\nCc1ccccc1 toluene\n")


def main(program, archive):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs()
        Path("commands.txt").write_text(COMMANDS)
        for line in ["", *COMMANDS.splitlines()]:
            if line:
                subprocess.run([program, *line.split(), "--device=cpu", "--quiet"], check=True)
            # A fingerprint has the inputs' times, of which an archive keeps only whole seconds.
            for path in Path().rglob("*"):
                os.utime(path, (10**9, 10**9))
        with tarfile.open(archive, "w:xz") as file:
            file.add(".")


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
