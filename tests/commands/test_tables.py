"""Text tables as people save and type them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import Case, random, read

TABLE = np.array([[0.001, 1500.0], [0.25, -2.5], [30.0, 7e-5]])
CLEAN = "0.001 1500\n0.25 -2.5\n30 7e-5\n"
SPELLINGS = [
    CLEAN,
    CLEAN.strip(),
    CLEAN.replace(" ", "\t"),
    CLEAN.replace(" ", ","),
    CLEAN.replace(" ", " , "),
    CLEAN.replace(" ", ";").replace("\n", ";\n;;\n"),
    "\ufeff" + CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    "# k P\n\n" + CLEAN.replace("\n", "  # note, 1 2\n\n"),
    "Planck 2018\n21cmFAST 4.2\nk [h/Mpc], P [(Mpc/h)³]\n" + CLEAN,
    '"k","P"\n"0.001","1500"\n"0.25","-2.5"\n"30","7e-5"\n',
    "   0.100000E-02   +1.5D+03\n   .25   -2.5d0\n   30.   0.7E-04\n",
    "2026-01-05\n,x1,x2\n,0.001,1500\n,0.25,-2.5\n,30,7e-5\n",
    # Decimal commas.
    "k;P\n0,001;1500\n0,25;-2,5\n30;7,0E-05\n",
    "0,001\t1500\n0,25\t-2,5\n30\t7e-5\n",
    '"0,001",1500\n"0,25","-2,5"\n30,7e-5\n',
    # Row names from R's write.csv(), write.csv2() and write.table(), and from pandas.
    '"","k","P"\n"1",0.001,1500\n"2",0.25,-2.5\n"3",30,7e-05\n',
    '"";"k";"P"\n"1";0,001;1500\n"2";0,25;-2,5\n"3";30;7e-05\n',
    '"k" "P"\n"a b" 0.001 1500\n"c,""d" 0.25 -2.5\n"#3" 30 7e-05\n',
    '"1" 0.001 1500\n"2" 0.25 -2.5\n"3" 30 7e-05\n',
    ",k,P\n0,0.001,1500.0\n1,0.25,-2.5\n2,30.0,7e-05\n",
    ",0,1\n0,0.001,1500.0\n1,0.25,-2.5\n2,30.0,7e-05\n",
    "\t0\t1\n0\t0.001\t1500.0\n1\t0.25\t-2.5\n2\t30.0\t7e-05\n",
    "\tk (h/Mpc)\tP\nlow\t0.001\t1500.0\nmid\t0.25\t-2.5\nhigh\t30.0\t7e-05\n",
    ",k,P\n2020-01-01 00:00:00,0.001,1500\nb,0.25,-2.5\nthird row ,30,7e-5\n",
    "\tk\tP\na\t0,001\t1500\nrow 2\t0,25\t-2,5\nc\t30\t7e-5\n",
    # Tabs that align the columns, and rulers.
    "k\t\tP\n0.001\t\t1500\n0.250000000\t-2.5\t\n30\t\t7e-5\n",
    "#\tk\tP\n\t0.001\t\t1500\n\t0.25\t\t-2.5\n\t30\t\t7e-5\n",
    "k P\n- -\n" + CLEAN,
    "k power\n-- -----\n" + CLEAN,
    "------\nTitle\n------\n" + CLEAN,
    # An index of fractions is data.
    ",P\n0.001,1500\n0.25,-2.5\n30,7e-5\n",
    '"","k","P"\n"","0.001","1500"\n"","0.25","-2.5"\n"","30","7e-5"\n',
]


def test_spellings(splitbox):
    for index, text in enumerate(SPELLINGS):
        Path(f"{index}.txt").write_bytes(text.encode())
    cases = [Case(TABLE, {"input": f"{index}.txt"}) for index in range(len(SPELLINGS))]
    cases.append(Case(TABLE[::-2, 1], {"input": "0.txt", "select": "::-2,1"}))
    # A column that has a name is data, even if it alone is in quotes.
    Path("named.csv").write_text('"dose","P"\n"10",2.5\n"20",3.5\n')
    cases.append(Case(np.array([[10, 2.5], [20, 3.5]]), {"input": "named.csv"}))
    splitbox.check(cases, ranks=2)
    assert splitbox("info", "9.txt") == "9.txt: text table, 3 x 2 float64, from line 4\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("volts\n0,474\n-1,944\n1,308\n0,087\n", "line 2: the commas seem to be decimal commas"),
        ("U [V]\n0,5\n1,25\n", "decimal commas"),
        ("1,5\n2,05\n", "decimal commas"),
        ("dx,dy\n0,5,1,5\n-2,25,3,0\n", "decimal commas"),
        ("1,5\n2\n", "decimal commas"),
        ("1,500;2\n3;4,250\n", "line 1: '1,500' may have a decimal comma, or a comma between"),
        ("0,5;1\n2.5;3\n", "line 2: mixes separators"),
        ("1 234,5\n2 345,6\n", "line 1: mixes separators"),
        ("1,2;3,4\n", "line 1: mixes separators"),
        ("nan\nnan\n0.25\n0.75\n", "line 1: 'nan' is not"),
        ("a b\nNaN -Inf\n1 2\n", "line 2: 'NaN' is not"),
        ('"","v"\n"1",NA\n"2",0.5\n', "line 2: 'NA' is not"),
        ('v\n""\n0.5\n', "line 2: '' is not"),
        ("#N/A\n0.5\n", "line 1: '#N/A' is not"),
        ("1 2\n3 -1.#IND\n", "line 2: '-1.#IND' is not"),
        ("\u22120.5\n0.5\n", "line 1: '\u22120.5' is not"),
        ("\uff10.\uff15\n0.5\n", "line 1: '\uff10.\uff15' is not"),
        ("<0.1\n0.5\n", "line 1: '<0.1' is not"),
        ("0.5 1\n1 1,500\n", "line 2: mixes separators"),
        *[(f"{mark}\n{mark}\n1.5\n", f"line 1: '{mark}' is not") for mark in ("--", "-", "?")],
        ("volts\n--\n1.5\n", "line 2: '--' is not"),
        ("x,y\n1,\n2,3\n", "line 2: has an empty field"),
        ("1,\n2,3\n", "line 1: has an empty field"),
        ("a,b,c\n1.5,2,\n", "line 2: has an empty field"),
        (",a,b\n0,1.5,\n", "line 2: has an empty field"),
        ("a\tb\tc\n1\t\t2\n", "line 2: has an empty field"),
        ("a\tb\tc\n\t1\t2\n", "line 2: has an empty field"),
        ("a\tb\tc\nmm\tmm\t\n1\t2\t\n", "line 3: has an empty field"),
        ("# a\tb\tc\n1\t\t2\n", "line 2: has an empty field"),
        ("\ta\tb\n0\t\t2\n", "line 2: has an empty field"),
        ("1,,2\n", "line 1: has an empty field"),
        ("k P\n1 2\n3\n", "line 3: has 1 number, and line 2 has 2"),
        ("1 2\r\n3 4\r\nend\r\n", "line 3: 'end' is not a finite number"),
        ("1 2\n3 nan\n", "line 2: 'nan' is not"),
        ("1 2\n3 1e999\n", "line 2: '1e999' is not"),
        ("0.1 1O\n3 4\n", "line 1: '1O' is not"),
        ("0..1 1\n3 4\n", "line 1: '0..1' is not"),
        ("nan 1\n3 4\n", "line 1: 'nan' is not"),
        ("1 2 1 top\n2 4 2\n", "line 1: 'top' is not"),
        ("O.1 2\n3 4\n", "line 1: 'O.1' is not"),
        ("1 two\n3 4\n", "line 1: 'two' is not"),
        ("a 1 2\nb 3 4\n5 6 7\n", "line 1: 'a' is not"),
        ("k,P\n1,2,\n,3,4\n", "line 3: has an empty field"),
        ("1 2 1; 2 4 2; 1 2 1\n", "line 1: mixes separators"),
        ("only words\n", "no rows of numbers"),
        ("1 2\n" * 200 + "\0", "NUL"),
    ],
    ids=lambda text: text[:20].strip("\0"),
)
def test_what_is_ambiguous_is_refused(splitbox, text, cause):
    Path("table.txt").write_bytes(text.encode())
    assert cause in splitbox.refuses("info", "table.txt")


DOUBTS = {
    "1,5\n2,25\n": ([[1, 5], [2, 25]], "if its commas are decimal commas"),
    "0,1\n0.5,1.5\n": ([[0, 1], [0.5, 1.5]], "as a header from pandas does"),
    "0\n0.5\n": ([[0], [0.5]], "as a header from pandas does"),
    "v\n1 0.5\n2 1.5\n": ([[1, 0.5], [2, 1.5]], "if it is row numbers, remove it"),
    ",v\n10,0.5\n30,1.5\n": ([[0.5], [1.5]], "is left out as row numbers"),
    "a,b\n1,2\n,\n3,4\n,\n": ([[1, 2], [3, 4]], "left out, the first in line 3"),
    "a,b\n1,5\n2,05\n,\n": ([[1, 5], [2, 5]], None),
    "1, 5\n2, 25\n": ([[1, 5], [2, 25]], None),
    "2026-01-05\n1\n2\n": ([[1], [2]], None),
    "v\nabout 0.5\n1.5\n": ([[1.5]], "line 2 is left out as a title"),
    "0.5mV\n1.5\n": ([[1.5]], "line 1 is left out as a title"),
    'Title\n""\nv\n1.5\n': ([[1.5]], None),
    "\tResults\n10 24\n": ([[10, 24]], None),
    "a\tb\tc\n1\t2\n": ([[1, 2]], "its header has 3 names"),
    "---\n---\n1.5\n": ([[1.5]], "line 2 is left out as a title"),
    "v\n--\n1.5\n": ([[1.5]], "line 2 is left out as a title"),
    "volts\n-----\n1.5\n": ([[1.5]], None),
    "x1\n0\n2\n": ([[0], [2]], None),
    '"1,5"\n"2,25"\n': ([[1.5], [2.25]], None),
}


def convert_all(splitbox, inputs, **options):
    """Returns each array with its warnings."""
    steps = [{"command": "convert", "output": f"{i}.h5"} | given for i, given in enumerate(inputs)]
    Path("steps.yml").write_text(json.dumps(steps))
    done = splitbox.attempt("run", "steps.yml", **options)
    assert done.returncode == 0, done.stderr
    lines = done.stderr.splitlines()
    return [
        (read(step["output"]), [line for line in lines if f"warning: {step['input']}:" in line])
        for step in steps
    ]


def test_what_is_doubtful_gets_a_warning(splitbox):
    for index, text in enumerate(DOUBTS):
        Path(f"{index}.txt").write_text(text)
    results = convert_all(splitbox, [{"input": f"{i}.txt"} for i in range(len(DOUBTS))], ranks=2)
    for (text, (right, cause)), (found, warnings) in zip(DOUBTS.items(), results):
        assert found.tolist() == right, text
        assert [cause in warning for warning in warnings] == [True] * bool(cause), text


def test_a_selection_of_columns_counts_the_row_numbers(splitbox):
    for name in "ab":
        Path(name).write_text(",u,v\n0,0.5,1.5\n1,2.5,3.5\n")
    (rows, silence), (column, (warning,)) = convert_all(
        splitbox, [{"input": "a", "select": "1:"}, {"input": "b", "select": ":,1"}]
    )
    assert (rows.tolist(), silence) == ([[2.5, 3.5]], [])
    assert column.tolist() == [0.5, 2.5]
    assert "--select counts it as column 0" in warning


def test_any_part_of_a_long_table(splitbox):
    """The rows of the first table are longer than the reader's buffer."""
    inputs, rights = [], []
    for name, shape in {"wide.txt": (3, 100003), "tall.csv": (60001, 3)}.items():
        table = random(shape, "f8")
        if name == "wide.txt":
            np.savetxt(name, table, header="title", newline=" # note\r\n")
        else:
            rows = (
                (f"r {i}" if i % 3 else f'"r {i}"') + f";{a!r};{b!r};{c!r}\n\n"
                for i, (a, b, c) in enumerate(table.tolist())
            )
            Path(name).write_text('"";"a";"b";"c"\n' + "".join(rows).replace(".", ","))
        parts = {
            ":": table,
            "::-2,1::2": table[::-2, 1::2],
            "2::4099,::5000": table[2::4099, ::5000],
        }
        inputs += [{"input": name, "select": part} for part in parts]
        inputs.append({"input": name, "axes": "1,0"})
        rights += [*parts.values(), table.T]
    for (found, _), right in zip(convert_all(splitbox, inputs, ranks=3), rights):
        np.testing.assert_array_equal(found, right)


# Runs a command as a child, and prints its peak memory and the bytes that it has read.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, close_fds=False)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
sys.stdout.write(f"{peak} {open('/proc/self/io').read().split()[1]}\\n")
"""


def costs(splitbox, *arguments, ranks):
    """The highest peak memory of a rank, and the bytes that all ranks have read."""
    words = splitbox.command(*arguments, "--overwrite", ranks=ranks)
    place = words.index(splitbox.program)
    words[place:place] = [sys.executable, "-S", "-c", METER]
    done = subprocess.run(words, env=splitbox.environment, capture_output=True, check=True)
    peaks, reads = np.array(done.stdout.split(), int).reshape(ranks, 2).T
    return peaks.max(), reads.sum()


def test_a_large_table_is_neither_held_nor_read_by_every_rank(splitbox):
    Path("small.txt").write_text("1 2 3 4\n" * 9)
    size = Path("large.txt").write_text("1 2 3 4.0000001\n" * 10**6)
    line = ["--host-memory=8M", "--dtype=uint8", "-o", "out.h5"]
    small, large = (
        costs(splitbox, "convert", f, *line, ranks=4) for f in ("small.txt", "large.txt")
    )
    assert large[0] - small[0] < 12 * 2**20
    # One pass makes the index, the ranks share a second, and each reads a little ahead.
    assert large[1] - small[1] < 3.5 * size
    assert (read("out.h5") == [1, 2, 3, 4]).all()
