"""Files as people have them, and parts of them."""

import ctypes
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io

from harness import Case, random
from images import check_reads, cut, random_selection, refusal, selected

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def save_h5(path, array, name="data", **options):
    with h5py.File(path, "a") as file:
        file.create_dataset(name, data=array, **options)
    return f"{path}:/{name}"


@pytest.mark.parametrize("order", "<>")
def test_every_element_type(splitbox, order):
    cases = []
    for index, code in enumerate(TYPES):
        array = random((5, 6, 7), order + code)
        cases += [Case(array), Case(np.asfortranarray(array))]
        cases.append(Case(array, {"input": save_h5("types.h5", array, f"a{index}")}))
        if array.dtype.kind != "c":
            cases.append(Case(array, {"real": True}))
    splitbox.check(cases, ranks=2)


def test_every_finite_float16(splitbox):
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    values = values[np.isfinite(values)].reshape(-1, 1)
    splitbox.check([Case(values, {"dims": 1})])
    with h5py.File("out0.h5", "r") as file:
        assert np.array_equal(file["spectrum"][...], values)


@pytest.mark.parametrize("ranks", [1, 3])
def test_chunked_compressed_and_fortran_files_through_small_windows(splitbox, ranks):
    array = random((40, 30, 20), "f4")
    sources = [
        save_h5("a.h5", array, "cubes", chunks=(7, 8, 9), compression="gzip", shuffle=True),
        save_h5("a.h5", array, "pencils", chunks=(40, 2, 2), fletcher32=True),
        save_h5("a.h5", array, "deep/in/groups", chunks=(1, 4, 20)),
        "fortran.npy",
    ]
    np.save("fortran.npy", np.asfortranarray(array))
    small = {"dims": 1, "host-memory": "100K"}
    cases = [Case(array, {"input": name} | more) for name in sources for more in ({}, small)]
    splitbox.check(cases, ranks=ranks)


def save_unusual_chunks(file):
    """Datasets with gzip among their filters, of which some or all chunks are HDF5's to decode."""
    array, packed = random((9, 10, 11), "i2"), {"chunks": (2, 4, 5), "compression": "gzip"}
    file.create_dataset("empty", array.shape, "i2", fillvalue=3, **packed)
    file.create_dataset("holes", array.shape, "i2", fillvalue=-7, **packed)[3:6, 2:9] = 5
    masked = file.create_dataset("masked", data=array, shuffle=True, **packed).id
    plain = np.arange(40, dtype="i2")
    masked.write_direct_chunk((2, 4, 5), zlib.compress(plain.tobytes()), filter_mask=1)
    masked.write_direct_chunk((4, 0, 0), plain.tobytes(), filter_mask=3)
    file.create_dataset("scaled", data=array // 99, scaleoffset=0, **packed)
    for name, maxshape in [("growing", (None, 10, 11)), ("spreading", (None, None, 11))]:
        file.create_dataset(name, data=array, maxshape=maxshape, **packed).resize((12, 10, 11))
    for name, filters in [("as_netcdf", "fletcher32 shuffle deflate"), ("late", "deflate shuffle")]:
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_chunk(packed["chunks"])
        for each in filters.split():
            getattr(creation, f"set_{each}")()
        file.create_dataset(name, data=array, dcpl=creation)
    # h5py has no call for this option, which leaves the chunks at the edges as they are.
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk(packed["chunks"])
    assert ctypes.CDLL(h5py.h5p.__file__).H5Pset_chunk_opts(ctypes.c_int64(creation.id), 2) == 0
    creation.set_deflate()
    bare = file.create_dataset("bare_edges", data=array, dcpl=creation)
    assert bare.id.get_chunk_info_by_coord((8, 8, 10)).size == plain.nbytes


@pytest.mark.parametrize(("ranks", "libver"), [(1, "earliest"), (3, ("v110", "v110"))])
def test_gzip_chunks_of_every_kind(splitbox, ranks, libver):
    rng, shape = np.random.default_rng(ranks), (9, 10, 11)
    chunks = [(1, 10, 11), (4, 3, 5), (9, 2, 1), shape]
    with h5py.File("a.h5", "w", libver=libver, userblock_size=512) as file:
        for i, code in enumerate(["?", "u1", "<u2", ">i2", "f2", "<f4", ">f8", "<c8", ">c16"] * 2):
            filters = {"compression": "gzip", "shuffle": i % 2 == 0, "fletcher32": i % 3 == 0}
            file.create_dataset(f"a{i}", data=random(shape, code), chunks=chunks[i % 4], **filters)
        file.create_dataset("long", data=np.arange(40000), chunks=(2,), compression="gzip")
        save_unusual_chunks(file)
    with h5py.File("a.h5", "r") as file:
        cases = [
            (f"a.h5:/{name}", selected(dataset[...], slices), {"select": slices} | more)
            for name, dataset in file.items()
            for slices, more in [
                (":", {}),
                (random_selection(rng, dataset.shape), {"memory": "4K"}),
            ]
        ]
    splitbox.environment["OMP_NUM_THREADS"] = "3"
    check_reads(splitbox, cases, ranks=ranks)


@pytest.mark.parametrize(
    ("ranks", "damage", "cause"),
    [
        (1, lambda good: zlib.compress(bytes(100)), "the chunk at [280, 8] cannot be"),
        (1, lambda good: zlib.compress(bytes(321)), "the chunk at [280, 8] cannot be"),
        (1, lambda good: good[:-5], "the chunk at [280, 8] cannot be"),
        (1, lambda good: good[:-1] + bytes([good[-1] ^ 1]), "the chunk at [280, 8] cannot be"),
        (3, lambda good: good[:50] + b"\xff" + good[51:], "the chunk at [280, 8] cannot be"),
        (1, lambda good: bytes(5000), "is damaged ("),
    ],
)
def test_a_damaged_chunk_in_a_late_block(splitbox, ranks, damage, cause):
    save_h5("a.h5", random((400, 16), "f4"), chunks=(10, 8), compression="gzip")
    with h5py.File("a.h5", "a") as file:
        chunks = file["data"].id
        chunks.write_direct_chunk((280, 8), damage(chunks.read_direct_chunk((280, 8))[1]))
    small = ["--memory=10K", "--host-memory=40K"]
    assert cause in refusal(splitbox, "a.h5", *small, ranks=ranks)


def test_matlab_file(splitbox):
    array, mask = random((4, 5), "c16"), random((4, 5), "?").astype("u1")
    pairs = np.empty(array.shape, [("real", "f8"), ("imag", "f8")])
    pairs["real"], pairs["imag"] = array.real, array.imag
    with h5py.File("scan.mat", "w", userblock_size=512) as file:
        file.create_dataset("kspace", data=pairs).attrs["MATLAB_class"] = np.bytes_("double")
        file["#refs#/a"] = [0, 0]
    with open("scan.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64".ljust(116) + bytes(9) + b"\2IM")
    splitbox.check([Case(array, {"input": "scan.mat"})], ranks=2)

    with h5py.File("scan.mat", "a") as file:
        file.create_dataset("packed", data=pairs, compression="gzip")
        file["mask"], file["nothing"] = mask, np.array([0, 3], "u8")
        file["mask"].attrs.update(MATLAB_class=np.bytes_("logical"), MATLAB_int_decode=1)
        file["nothing"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_empty=np.uint8(1))
    check_reads(splitbox, [("scan.mat:/packed", array), ("scan.mat:/mask", mask)])
    assert "is empty" in refusal(splitbox, "scan.mat:/nothing")


def test_advice_on_files_that_are_not_read(splitbox):
    scipy.io.savemat("old.mat", {"a": ONES})
    assert "save it with -v7.3" in refusal(splitbox, "old.mat")
    np.savez("a.npz", ONES)
    assert "such as an .npz or a zipped Zarr store; unpack it" in refusal(splitbox, "a.npz")


def test_contiguous_datasets_wherever_their_elements_are(splitbox):
    array = random((7, 300, 401), ">f4")
    small = array[0, :5]
    Path("far").mkdir()
    with h5py.File("far/b.h5", "w", userblock_size=1024) as file:
        file["data"] = array
    with h5py.File("a.h5", "w", userblock_size=512) as file:
        file["link"] = h5py.ExternalLink("far/b.h5", "/data")
        file.create_dataset("unwritten", (4, 5), "i2", fillvalue=7)
        file.create_dataset("outside", data=small, external=[("raw.bin", 16, h5py.h5f.UNLIMITED)])
        file.create_dataset(
            "enum", data=[[1, 300]], dtype=h5py.enum_dtype({"a": 1, "b": 300}, ">i2")
        )
    cases = [("a.h5:/link", selected(array, s), {"select": s}) for s in (":", ":,1:,2:", "...,::2")]
    cases += [("a.h5:/unwritten", np.full((4, 5), 7, "i2")), ("a.h5:/outside", small)]
    check_reads(splitbox, [*cases, ("a.h5:/enum", np.array([[1, 300]], "i2"))], ranks=2)


def test_compounds_of_a_real_and_an_imaginary_part(splitbox):
    cases = []
    for re, im in [("r", "i"), ("re", "im"), ("Re", "Im"), ("Real", "Imaginary")]:
        for members in [(im, ">i2"), (re, ">i2")], [(re, "f4"), (im, "f4")]:
            pairs = np.empty((4, 5), members)
            pairs[re], pairs[im] = random((2, 4, 5), "i2")
            array = (pairs[re] + 1j * pairs[im]).astype("c8")
            cases.append((save_h5("pairs.h5", pairs, f"a{len(cases)}"), array))
    check_reads(splitbox, cases)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(splitbox, version):
    array = random((3, 4), "f4")
    with open("array.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    splitbox.check([Case(array, {"input": "array.npy"})])


def test_which_dataset_is_meant(splitbox):
    first, second = random((2, 3, 4), "f4")
    for path in ("only.h5", "two.h5", "12:30 run.h5"):
        save_h5(path, first, "group/first")
    save_h5("two.h5", second, "second")
    message = splitbox.refuses("fft", "two.h5", "-o", "out.h5", ranks=2)
    assert "/group/first, /second" in message

    with h5py.File("two.h5", "a") as file:
        file.attrs["main"] = "second"
        file["link"] = h5py.SoftLink("/group/first")
        file["far"] = h5py.ExternalLink("only.h5", "/group/first")
    names = ["only.h5", "two.h5:/group/first", "two.h5:group/first", "two.h5:/link", "two.h5:/far"]
    names += ["12:30 run.h5", "12:30 run.h5:/group/first"]
    splitbox.check([Case(second, {"input": "two.h5"}), *(Case(first, {"input": n}) for n in names)])


def test_thousands_of_chunks_in_one_layer(splitbox):
    array = random((6, 90, 100), "f4")
    source = {"input": save_h5("a.h5", array, chunks=(6, 1, 2))}
    splitbox.check([Case(array, source), Case(array[:, 1:, ::3], source | {"select": ":,1:,::3"})])


def random_slices(rng, shape):
    def term(length):
        if rng.random() < 0.2:
            return str(rng.integers(-length, length))
        start, stop = (rng.choice(["", str(rng.integers(-15, 15))]) for _ in range(2))
        return f"{start}:{stop}" + rng.choice(["", ":", ":2", ":-1", ":-3", ":5"])

    terms = [term(length) for length in shape]
    cut = rng.integers(len(shape))
    return ",".join([terms, terms[: cut + 1], ["...", *terms[cut:]]][rng.integers(3)])


@pytest.mark.parametrize("ranks", [1, 4])
def test_random_selections(splitbox, ranks):
    rng = np.random.default_rng(ranks)
    array = random((6, 9, 11, 12), "f8")
    np.save("c.npy", array)
    np.save("fortran.npy", np.asfortranarray(array))
    sources = ["c.npy", "fortran.npy", save_h5("a.h5", array, "plain")]
    sources.append(save_h5("a.h5", array, "chunked", chunks=(4, 4, 4, 4), compression="gzip"))
    cases = []
    while len(cases) < 120:
        slices = random_slices(rng, array.shape)
        part = selected(array, slices)
        if part.size > 0 and part.ndim > 0:
            cases += [Case(part, {"input": name, "select": slices}) for name in sources]
    splitbox.check(cases, ranks=ranks)


def test_sparse_selections_of_a_file_larger_than_the_sieve(splitbox):
    array = random((30, 200, 700), "f4")
    np.save("c.npy", array)
    np.save("fortran.npy", np.asfortranarray(array))
    splitbox.check(
        [
            Case(selected(array, slices), {"input": name, "select": slices})
            for slices in ["::2,::2,::2", ":,::7,5:50", "3:9,:,::-9", ":,:,4", "::-1,10:190"]
            for name in ("c.npy", "fortran.npy")
        ],
        ranks=2,
    )


def test_selection_as_people_type_it(splitbox):
    array = random((5, 6, 7), "f4")
    np.save("a.npy", array)
    spellings = ["[1:4, :, ::2]", " 1:4 , ... , ::2 ", "+1:-1,:,0:99999999999999999999:2,"]
    splitbox.check([Case(array[1:4, :, ::2], {"input": "a.npy", "select": s}) for s in spellings])


def test_info(splitbox):
    np.save("a.npy", np.asfortranarray(random((3, 4), ">i2")))
    assert splitbox("info", "a.npy", ranks=2) == "a.npy: npy, 3 x 4 int16, Fortran order\n"

    save_h5("a.h5", random((2, 5), "c8"), "group/modes")
    save_h5("a.h5", ["text"], "names")
    with h5py.File("a.h5", "a") as file:
        file.attrs.update(seed=np.uint64(2**64 - 1), length=np.float32(0.1), table=np.zeros((5, 9)))
        file["group/modes"].attrs.update(units="µm", sides=[1.5, 2], good=True)
    modes = ["/group/modes: 2 x 5 complex64", "good = true", "sides = 1.5, 2", "units = µm"]
    assert [line.strip() for line in splitbox("info", "a.h5").splitlines()] == [
        "a.h5: HDF5",
        "length = 0.1",
        "seed = 18446744073709551615",
        "table = (5 x 9 float64)",
        "/group: group",
        *modes,
        "/names: 1 text",
    ]
    assert [line.strip() for line in splitbox("info", "a.h5:/group/modes").splitlines()] == modes
    assert "no such dataset" in splitbox.refuses("info", "a.h5:/other", ranks=2)


def corrupt_last_chunk(path):
    with h5py.File(path, "r") as file:
        chunks = file["data"].id
        offset = chunks.get_chunk_info(chunks.get_num_chunks() - 1).byte_offset
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(bytes(16))


ONES = np.ones((40, 40), "f4")
BAD_FILES = {
    "No such file": lambda path: None,
    "is empty": lambda path: Path(path).touch(),
    "is a folder": lambda path: Path(path).mkdir(),
    "is not HDF5, npy, TIFF, PNG, NIfTI, MRC or": lambda path: Path(path).write_bytes(b"\1\0\0"),
    "is cut short: 40 x 40 float32": lambda path: (np.save(path, ONES), cut(path, 0.9)),
    "header is damaged or cut": lambda path: (np.save(path, ONES), cut(path, 0.005)),
    "type '<U4'": lambda path: np.save(path, ["text"]),
    "holds records": lambda path: np.save(path, np.zeros(3, "f4,f4")),
    "its shape is 0 x 4": lambda path: np.save(path, np.zeros((0, 4))),
    "is a single number": lambda path: np.save(path, 1.0),
    "no axis to transform": lambda path: save_h5(path, 1.0),
    "truncated": lambda path: (save_h5(path, ONES), cut(path, 0.9)),
    "holds no dataset": lambda path: h5py.File(path, "w").close(),
    "are not numbers": lambda path: save_h5(path, ["text"]),
    "filter 32000 (lzf)": lambda path: save_h5(path, ONES, compression="lzf"),
    "2^48 elements": lambda path: save_h5(path, None, shape=(2**20,) * 3, dtype="f4", chunks=True),
    ":/data: is damaged": lambda path: (
        save_h5(path, ONES, chunks=(4, 40), compression="gzip"),
        corrupt_last_chunk(path),
    ),
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files(splitbox, cause, ranks):
    BAD_FILES[cause]("bad.npy")
    message = splitbox.refuses("fft", "bad.npy", "-o", "out.h5", ranks=ranks)
    assert message.startswith("splitbox: bad.npy")
    assert cause in message


@pytest.mark.parametrize("ranks", [1, 2, 5])
@pytest.mark.parametrize(
    ("dtype", "value", "options", "cause"),
    [
        ("f4", np.nan, [], "a NaN at [7, 2, 3]"),
        ("f2", -np.inf, ["--real"], "an infinity at [7, 2, 3]"),
        ("c16", complex(0, np.nan), ["--dims=1", "--memory=4K"], "a NaN at [7, 2, 3]"),
        ("f8", np.inf, ["--select=::-1,2:"], "an infinity at [7, 2, 3]"),
        ("f8", 1e300, ["--precision=single"], "[7, 2, 3] is too large for single"),
    ],
)
def test_values_that_are_not_finite(splitbox, ranks, dtype, value, options, cause):
    array = random((8, 4, 5), dtype)
    array[7, 2, 3] = value
    np.save("a.npy", array)
    Path("out.h5").write_text("an earlier result")
    arguments = ["fft", "a.npy", "-o", "out.h5", "--overwrite", *options]
    assert cause in splitbox.refuses(*arguments, ranks=ranks)


def test_nan_outside_the_selection_does_no_harm(splitbox):
    array = random((4, 5), "f4")
    array[0, 0] = np.nan
    np.save("a.npy", array)
    splitbox.check([Case(array[1:], {"input": "a.npy", "select": "1:"})])


def test_a_failed_checksum_of_a_gzip_chunk_is_refused(splitbox):
    with h5py.File("a.h5", "w") as file:
        data = file.create_dataset(
            "a", data=np.eye(8), chunks=(8, 8), compression=4, fletcher32=True
        )
        chunk = data.id.read_direct_chunk((0, 0))[1]
        data.id.write_direct_chunk((0, 0), chunk[:-1] + bytes([chunk[-1] ^ 1]))
    assert "checksum" in splitbox.refuses("convert", "a.h5", "-o", "out.h5")
