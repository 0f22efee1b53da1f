"""21cmFAST's initial conditions with 2LPT on one thread, to be timed as a whole process.

    python cmfast.py HIRES LOWRES BOX_LEN

It writes no file, and needs nothing else of this package. The checking of its fields is part of
the time, so it takes only one plane of each.
"""

import json
import sys
from importlib import import_module
from typing import Any

import numpy as np

MOVES = "lowres_vx", "lowres_vy", "lowres_vz"
FIELDS = "hires_density", "lowres_density", *MOVES, *(f"{name}_2LPT" for name in MOVES)


def check(fields: dict[str, Any]) -> None:
    """Its random numbers are its own, but every field must vary, and matter flow to the peaks."""
    inflow = sum(-np.gradient(fields[name][-3:], axis=axis)[1] for axis, name in enumerate(MOVES))
    correlation = np.corrcoef(np.ravel(inflow), fields["lowres_density"][-2].ravel())[0, 1]
    if not (correlation > 0.5 and all(field[-1].std() > 0 for field in fields.values())):
        sys.exit("21cmFAST's fields are wrong")


def main() -> None:
    p21c = import_module("py21cmfast")
    inputs = p21c.InputParameters(random_seed=1).evolve_input_structs(
        DIM=int(sys.argv[1]),
        HII_DIM=int(sys.argv[2]),
        BOX_LEN=float(sys.argv[3]),
        N_THREADS=1,
        PERTURB_ALGORITHM="2LPT",
        USE_RELATIVE_VELOCITIES=False,
    )
    fields = p21c.compute_initial_conditions(inputs=inputs, write=False)
    check({name: fields.get(name) for name in FIELDS})
    print(json.dumps({"versions": {"21cmFAST": p21c.__version__}}))


if __name__ == "__main__":
    main()
