"""Files of SMILES as chemists save them."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from test_lingo import shared_and_union, verify

from harness import read_all

A, B, C = SMILES = ("CC(=O)Oc1ccccc1C(=O)O", "Cc1ccccc1C#N", r"C/C=C\C(=O)Oc1ccccc1")
NAMES = ["aspirin", "b", "2,2-é c"]

# The content, the options, and the names.
FILES = {
    "plain.smi": (f"{A} aspirin\n{B}\tb\n{C}  2,2-é c\n", {}, NAMES),
    "bare.txt": (f"{A}\n\n# note\n {B}\n{C}", {}, ["1", "4", "5"]),
    "windows.smi": (f"\ufeff{A} aspirin \r\n{B} b\r\n{C} 2,2-é c\r\n\r\n", {}, NAMES),
    "mac.smi": (f"{A} aspirin\r{B} b\r{C} 2,2-é c\r", {}, NAMES),
    "header.smi": (f"SMILES Name\n{A} aspirin\n{B} b\n{C} 2,2-é c\n", {}, NAMES),
    "other_header.smi": (f"canonical_smiles id\n{A} aspirin\n{B} b\n{C} 2,2-é c\n", {}, NAMES),
    "columns.smi": (f"smiles\tid\tmw\n{A}\taspirin\t180\n{B}\tb\t1\n{C}\t2,2-é c\t\n", {}, NAMES),
    "suffix.cxsmiles": (f"{A} |c:1,3| aspirin\n{B} |$;;R1$|\tb\n{C} |r|\n", {}, [*NAMES[:2], "3"]),
    "quoted.smi": (f'"{A}" "aspirin"\n"{B} |r|"\tb\n"{C}" "2,2-é c"\n', {}, NAMES),
    "called_smiles.smi": (f"{A} smiles\n{B} b\n{C} c\n", {}, ["smiles", "b", "c"]),
    "name_first.txt": (f"id smiles\n1  {A}\n2 {B}\n3 {C}\n", {}, ["2", "3", "4"]),
    "plain.csv": (f"No,SMILES\n1,{A}\n2,{B}\n3,{C}\n", {"name-column": "no"}, ["1", "2", "3"]),
    "one_column.csv": (f"Smiles\n{A}\n{B}\n{C}\n", {}, ["2", "3", "4"]),
    "quotes.csv": (
        f'Name,Note,smiles\naspirin,"two\n#lines",{A}\nb,5" wide, {B} \n"2,2-é c","""",{C}\n',
        {"name-column": "Name"},
        NAMES,
    ),
    "excel.csv": (
        f'sep=;\nScreen, 2024;;\n;;\n"ID";"Smiles";\n1;"{A} |c:1,3|";\n2;{B};;\n;;\n3;{C}\n',
        {},
        ["5", "6", "8"],
    ),
    "named.tsv": (
        f"Molecule name\tStructure\naspirin\t{A}\nb\t{B}\n2,2-é c\t{C}\n",
        {"column": "structure", "name-column": "Molecule name"},
        NAMES,
    ),
    "no_header.csv": (f'{A},aspirin\n{B},b\n{C},"2,2-é c"\n', {}, NAMES),
    "ids_like_smiles.csv": (f"NSC1,{A}\nNSC22,{B}\nC00003,{C}\n", {}, ["NSC1", "NSC22", "C00003"]),
    "ids_like_smiles.txt": (
        f"NSC1 {A}\nNSC22\t{B}\nCNP0003 {C}\n",
        {},
        ["NSC1", "NSC22", "CNP0003"],
    ),
    "hash.csv": (f"#,formula,smiles\n1,C6N4,{A}\n2,CO,{B}\n3,CN,{C}\n", {}, ["2", "3", "4"]),
    "no.txt": (f"No\tSMILES\n1\t{A}\n2\t{B}\n3\t{C}\n", {}, ["2", "3", "4"]),
    "title.csv": (f"SMILES of plate B\nid,smiles\n1,{A}\n2,{B}\n3,{C}\n", {}, ["3", "4", "5"]),
    "title.smi": (
        f"Made SMILES\n{A} aspirin\n{B} x\n{C} y\n",
        {"column": "smiles"},
        ["aspirin", *"xy"],
    ),
    "comment.smi": (f"# my smiles\n{A} aspirin\n{B} x\n{C} y\n", {}, ["aspirin", *"xy"]),
    "no_header_id.csv": (f"7,{A}\n8,{B}\n9,{C}\n", {}, ["7", "8", "9"]),
    "no_header_id.tsv": (f"m 7\t{A}\nm 8\t{B}\nm 9\t{C}\n", {}, ["m 7", "m 8", "m 9"]),
    "ids.txt": (f"101\t{A}\n102\t{B}\n103\t{C}\n", {}, ["101", "102", "103"]),
    "names_first.txt": (f"aspirin\t{A}\nb\t{B}\n2,2-é c\t{C}\n", {}, NAMES),
    "id_and_mass.csv": (f"7,{A},180.2\n8,{B},117\n9,{C},162.2\n", {}, ["7", "8", "9"]),
    "id_and_name.txt": (f"7 {A} x\n8 {B} y\n9 {C} z\n", {}, ["x", "y", "z"]),
    "chembl.tsv": (
        f"chembl_id\tcanonical_smiles\nCHEMBL1\t{A}\nCHEMBL2\t{B}\nCHEMBL3\t{C}\n",
        {"name-column": "chembl_id"},
        ["CHEMBL1", "CHEMBL2", "CHEMBL3"],
    ),
    "two_words.csv": (
        f"Export\nsmiles_length,Isomeric SMILES\n21,{A}\n12,{B}\n20,{C}\n",
        {},
        ["3", "4", "5"],
    ),
    "from_r.txt": (
        f'"smiles" "name"\n"1" "{A}" "aspirin"\n"2" "{B}" "b"\n"3" "{C}" "2,2-é c"\n',
        {"name-column": "name"},
        NAMES,
    ),
    "doubled.smi": (f'{A} "a ""b"""\n{B} "c" d\n{C} "e\n', {}, ['a "b"', '"c" d', '"e']),
}


@pytest.mark.parametrize("packed", [False, True])
def test_every_form_gives_the_same_molecules(splitbox, packed):
    cases = []
    for name, (content, options, _) in FILES.items():
        path = Path(name + ".gz" * packed)
        path.write_bytes(gzip.compress(content.encode()) if packed else content.encode())
        cases.append((path.name, options))
    results = splitbox.each("lingo", cases, ranks=1 + packed)
    for (name, (_, _, names)), found in zip(FILES.items(), results):
        assert [text.decode() for text in found["reference_names"]] == names, name
        verify(found, *shared_and_union(SMILES, SMILES))


def test_what_is_no_smiles_is_kept_with_a_warning(splitbox):
    Path("a.csv").write_text(f"id,smiles\n1,{A}\n2,\n3,n/a yet\n#N/A,{B}\n# a, note\n")
    Path("b.smi").write_text(f"structure name\n{A} x\n")
    done = splitbox.attempt("lingo", "a.csv", "b.smi", "-o", "out.h5", ranks=2)
    assert done.stderr.count("warning") == 3
    assert "2 in all, the first '' in line 3" in done.stderr
    assert "though they have a SMILES: 1 in all, the first in line 5" in done.stderr
    assert "the first 'structure' in line 1" in done.stderr
    np.testing.assert_array_equal(read_all("out.h5")["top/similarity"], [[1, 0], [0, 0], [0, 0]])


def test_a_name_that_could_be_a_smiles(splitbox):
    """Each file has the molecule that is read, and the column that the warning calls its own."""
    files = {
        "a.csv": (f"CCCP,{A}", A, 2),
        "b.txt": (f"CCCP\t{A}", A, 2),
        "c.csv": (f"{A},CCCP", A, None),
        "d.csv": (f"{A},{B}", A, 1),
        "e.csv": ("CCCCO,CCCP", "CCCCO", 1),
        "f.smi": (f"CCCCO {A}", "CCCCO", 1),
    }
    smiles = [A, B, "CCCCO", "CCCP"]
    Path("library.smi").write_text("\n".join(smiles))
    for name, (text, _, _) in files.items():
        Path(name).write_text(text)
    steps = [{"command": "lingo", "input": [f, "library.smi"], "output": f"{f}.h5"} for f in files]
    Path("steps.yml").write_text(json.dumps(steps))
    done = splitbox.attempt("run", "steps.yml", ranks=2)
    assert done.returncode == 0, done.stderr
    for name, (_, right, column) in files.items():
        assert smiles[read_all(f"{name}.h5")["top/index"][0, 0]] == right, name
        warnings = re.findall(rf"warning: {name}: column (\d) is read as the SMILES", done.stderr)
        assert warnings == [str(column)] * bool(column), name


def test_a_missing_value_keeps_its_place(splitbox):
    Path("a.csv").write_text(f'smiles\n{A}\n""\n{B}\n')
    (found,) = splitbox.each("lingo", [("a.csv", {"top": 1})])
    assert found["top/similarity"].ravel().tolist() == [1, 0, 1]


REFUSALS = {
    "two_kinds.csv": (f"id,old_smiles,new_smiles\n1,{A},{B}\n", "", "has 2 columns of SMILES"),
    "a.sdf": ("a\n RDKit\n\n0.0 0.0 0.0\nM  END\n$$$$\n" * 9, "", "most of it is not SMILES"),
    "no_column.csv": (f"id,structure\n1,{A}\n", "", "no column called 'smiles' in its first line"),
    "no_column.tsv": (f"No\tstructure\n1\t{A}\n", "", "no column called 'smiles'"),
    "wrong_column.csv": (f"id,smiles\n1,{A}\n", "--column x", "has no column called 'x'"),
    "wrong_name.smi": (f"{A} x\n", "--name-column id", "has no column called 'id'"),
    "twice.csv": (f"smiles,SMILES\n{A},{B}\n", "", "two columns called 'smiles'"),
    "shifted.csv": (
        f"name,smiles\na,{A}\n2,2-b,{B}\n",
        "",
        "line 3: has 3 fields, and the table has 2",
    ),
    "short.csv": (f"name,smiles\na,{A}\n{B}\n", "", "line 3: has 1 field"),
    "open.csv": (f'smiles,name\n{A},"a\n{B},b\n', "", "line 2: has a quote that is not closed"),
    "swallowed.csv": (
        f'smiles,name\n{A},"a\n{B},"b\n',
        "",
        "line 2: has a quote that is not closed",
    ),
    "only_header.csv": ("id,smiles\n", "", "has no molecules"),
    "only_comments.smi": ("# none\n\n", "", "has no molecules"),
    "wide.smi": (f"{A}\n".encode("utf-16"), "", "line 1: has a NUL character"),
    "cut.smi.gz": (gzip.compress(f"{A}\n".encode() * 50)[:-9], "", "the file is cut short"),
    "long.smi": (f"{A}\n{'C' * 65536}\n", "", "line 2: the limit is 65535 bytes"),
    "selected.smi": (f"{A}\n", "--select 0:1", "--select: does not apply"),
    "three.smi": (f"{A}\n", "three.smi three.smi", "takes 2 inputs"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals(splitbox, name):
    content, options, cause = REFUSALS[name]
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert cause in splitbox.refuses("lingo", name, *options.split(), "-o", "out.h5")


def test_an_output_larger_than_the_disk_is_refused(splitbox):
    Path("a.smi").write_text("CCO\n" * 3 * 10**6)
    for option, size in {"--full-matrix": "32.7 TiB", "--min-similarity=0": "229 TiB"}.items():
        message = splitbox.refuses("lingo", "a.smi", option, "--top=1", "-o", "out.h5", ranks=2)
        assert f"out.h5: needs {size}, and the disk has" in message
