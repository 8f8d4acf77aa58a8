"""A reader that is given a damaged file reads it or raises InputError, and never hangs.

To cover another reader, add it to `READERS` with a function that makes its specimens.
HABITATMC_FUZZ_ROUNDS asks for a longer run.
"""

import faulthandler
import io
import os
import random
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from habitatmc.core import load_model
from habitatmc.core.common.errors import InputError
from habitatmc.core.data.tables.number_tables import read_number_table
from habitatmc.core.settings.sources import PointSource
from habitatmc.tests.data.awkward import archive, kml, workbook
from habitatmc.tests.data.helper import records_of
from habitatmc.tests.exchange.helper import LAMBDAS

ROUNDS = int(os.environ.get("HABITATMC_FUZZ_ROUNDS", 250))
PIECES = (
    *(b'"', b"\n", b"\r", b",", b";", b"\t", b" ", b"\0", b"\xff", b"-", b"#", b"(", b"[", b"{"),
    *(b"1e999", b"nan", b"null", b"[]", b"{}", b"-1", b"0", b"9" * 30, b"Total", b"lon", b"S"),
    *(b"(" * 3000, b" " * 3000, b"1" * 3000, b"1 " * 3000, b"a" * 3000),
)
TABLES = (
    'species,lon,lat,presence,note\nLynx lynx,1.5,2.5,1,"a\nb"\nLynx lynx,3,4,0,c\nTotal,4,6,1,\n',
    "Title\nlat;NS;lon_deg;lon_min;name\n10°30'15\";S;3;4,5;Puma concolor\n1,5;N;5;6;Lynx lynx\n",
    '"x" "y" "epsg" "zone"\n"1" 500000 5000000 32633 33T\n"2" 400000 5000000 32632 32T\n',
)


def written(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def tables_of_points(folder):
    yield from (written(folder, f"{n}.csv", text) for n, text in enumerate(TABLES))
    yield archive(folder / "a.zip", {"a.csv": TABLES[0], "README.txt": "About"})
    if find_spec("osgeo"):
        yield workbook(folder / "a.xlsx", a=[["Readme"]], b=[["lon", "lat"], [1.5, 2], [3, 4]])
        yield kml(folder / "a.kml", y1=[(1.5, 2.5)], y2=[(3.5, 4.5)])


def tables_of_errors(folder):
    yield written(folder, "a.csv", "GPS\nid;dx;dy\n1;1,5;2\n2;-3;4,5\nMean;1;2\n")
    yield written(folder, "b.csv", "1.5 2\n3 4\n5 6\n")


def models(folder):
    return sorted((Path(__file__).parent / "formats").glob("model-*/*.hmc"))


def lambdas(folder):
    yield written(folder, "a.lambdas", LAMBDAS)


def predict_with(path):
    model = load_model(path).model
    assert 0 <= model.predict([[50.0] * len(model.domain)])[0] <= 1


READERS = {
    "points": (tables_of_points, lambda path: records_of(PointSource(str(path)), species="a")),
    "errors": (tables_of_errors, read_number_table),
    "model": (models, load_model),
    "lambdas": (lambdas, predict_with),
}


def damaged(data, draw):
    """An archive is mostly damaged within one member, or its checksums would catch everything."""
    if zipfile.is_zipfile(io.BytesIO(data)) and draw.random() < 0.8:
        with zipfile.ZipFile(io.BytesIO(data)) as whole:
            members = {name: whole.read(name) for name in whole.namelist()}
        texts = [name for name in members if not name.endswith(".npy")]
        name = draw.choice(texts if draw.random() < 0.6 else list(members))
        archive(packed := io.BytesIO(), members | {name: damaged(members[name], draw)})
        return packed.getvalue()
    for _ in range(draw.randint(1, 3)):
        start, other = (draw.randint(0, len(data)) for _ in range(2))
        end = start + draw.choice([0, 1, 1, 4, 40, len(data)])
        piece = draw.choice(
            [b"", draw.randbytes(1), data[other : other + 20], *draw.sample(PIECES, 3)]
        )
        data = data[:start] + piece + data[end:]
    return data


@pytest.mark.parametrize("reader", READERS)
def test_a_damaged_file_is_read_or_refused(tmp_path, reader):
    specimens, read = READERS[reader]
    paths, refused = list(map(Path, specimens(tmp_path))), 0
    try:
        for seed in range(ROUNDS):
            faulthandler.dump_traceback_later(120, exit=True, file=2)
            specimen = paths[seed % len(paths)]
            path = tmp_path / f"damaged{specimen.suffix}"
            path.write_bytes(damaged(specimen.read_bytes(), random.Random(seed)))
            try:
                read(path)
            except InputError as error:
                assert "\n" not in str(error)
                refused += 1
    finally:
        faulthandler.cancel_dump_traceback_later()
    assert 0 < refused < ROUNDS
