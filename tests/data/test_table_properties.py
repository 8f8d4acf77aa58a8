"""However a table of points is written, it reads back as the records that it was made from."""

import csv
import gzip
import io
import random

import pytest

from habitatmc.core.common.errors import InputError
from habitatmc.core.data.tables import point_rows
from habitatmc.core.settings.sources import PointSource
from habitatmc.tests.data.awkward import archive
from habitatmc.tests.data.helper import records_of

AXES = [("lon", "lat"), ("decimalLongitude", "decimalLatitude"), ("X", "Y"), ("Long (°)", "LAT_DD")]
NOTES = ["", "plain", "a, b; c", 'said "yes"', "two\nlines", "São João", "=1+1", "5' tall", "a|b"]
SPECIES = ["Lynx lynx", "Puma concolor (L., 1771)"]


def made_up(draw):
    return [
        {
            "x": draw.randint(-179_9999, 179_9999) / 1e4,
            "y": draw.randint(-89_9999, 89_9999) / 1e4,
            "species": draw.choice(SPECIES),
            "occurrenceStatus": draw.choice(["present", "absent", ""]),
            "locality": draw.choice(NOTES),
        }
        for _ in range(draw.choice([1, 2, 7, 30, 250]))
    ]


def saved(records, folder, draw):
    delimiter, mark = draw.choice([",.", ";,", ";.", "\t.", "\t,", "|.", ",,"])
    keys = draw.sample(list(records[0]), len(records[0]))
    titles = dict(zip("xy", draw.choice(AXES), strict=True))
    header = [titles.get(key, key) for key in keys]
    out = io.StringIO()
    quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = draw.choice(["\n", "\r\n"])
    writer = csv.writer(out, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows([["Survey of 2020"], []][: draw.randrange(3)])
    writer.writerow(header)
    for record in records:
        writer.writerow(
            str(record[k]).replace(".", mark) if k in titles else record[k] for k in keys
        )
        if draw.random() < 0.05:
            writer.writerow(draw.choice([[], [""] * len(keys), header]))
    if draw.random() < 0.3:
        writer.writerow({"species": "Total", "x": 12, "y": 34}.get(key, "") for key in keys)
    data = out.getvalue().encode(draw.choice(["utf-8", "utf-8-sig"]))
    path = folder / draw.choice(["a.csv", "a.txt", "a.csv.gz", "a.zip"])
    if path.suffix == ".zip":
        return archive(path, {"README.txt": "lon and lat", "records.csv": data})
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return str(path)


@pytest.mark.parametrize("seed", range(120))
def test_records_read_back_as_they_were_written(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(point_rows, "ROWS_AT_A_TIME", draw.choice([10, 25, 500]))
    expected = made_up(draw)
    records = records_of(PointSource(saved(expected, tmp_path, draw)))
    found = zip(records.x, records.y, records.species.each(str), records.absent, strict=True)
    assert list(found) == [
        (r["x"], r["y"], r["species"], r["occurrenceStatus"] == "absent") for r in expected
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_single_zero_is_noticed_in_any_row(tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(point_rows, "ROWS_AT_A_TIME", 10)
    records = made_up(draw) + made_up(draw)
    zero = draw.randrange(len(records))
    for place, record in enumerate(records):
        record |= {"occurrenceStatus": "", "found": int(place != zero)}
    with pytest.raises(InputError, match=r"'found'.*may mark absences"):
        records_of(PointSource(saved(records, tmp_path, draw)))
