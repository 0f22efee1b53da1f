"""21cmFAST's initial conditions with 2LPT on one thread, to be timed as a whole process.

    python cmfast.py HIRES LOWRES BOX_LEN

It writes no file, and needs nothing else of this package.
"""

import json
import sys
from importlib import import_module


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
    p21c.compute_initial_conditions(inputs=inputs, write=False)
    print(json.dumps({"versions": {"21cmFAST": p21c.__version__}}))


if __name__ == "__main__":
    main()
