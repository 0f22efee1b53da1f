"""Text tables as people save and type them."""

from pathlib import Path

import numpy as np
import pytest

from harness import Case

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
]


def test_spellings(splitbox):
    for index, text in enumerate(SPELLINGS):
        Path(f"{index}.txt").write_bytes(text.encode())
    cases = [Case(TABLE, {"input": f"{index}.txt"}) for index in range(len(SPELLINGS))]
    cases.append(Case(TABLE[::-2, 1], {"input": "0.txt", "select": "::-2,1"}))
    splitbox.check(cases, ranks=2)
    assert splitbox("info", "9.txt") == "9.txt: text table, 3 x 2 float64, from line 4\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,5;1,5\n1,5;2,5\n", "line 1: mixes separators"),
        ("0.5 1\n1 1,500\n", "line 2: mixes separators"),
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
        ('"1,5";"2,5"\n"1";"2"\n', "line 1: "),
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
