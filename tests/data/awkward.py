"""Files as users bring them, each with what a run on it must give.

Each case writes into a folder, and returns Processing parameters. Its species has `PRESENCES`
records, each in a cell of its own, on a grid of `CELLS` cells that straddles the equator.
"""

import html
import zipfile
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import rasterio.shutil
from rasterio.enums import ColorInterp

from habitatmc.core import RunSettings, run_fit
from habitatmc.tests.data.helper import WGS84, cells_of, ramp, raster

PRESENCES, CELLS = 40, 600
GRID = cells_of(1, -70, 10)
HEAT = (ramp() // 30 * 5 + ramp() % 30).astype(np.int16)
RAIN = (ramp() * 7 % 97 * 30).astype(np.int16)
_cells = np.random.default_rng(0).permutation(np.flatnonzero(ramp() % 30 >= 10))[:100].tolist()
_places = [(-69.5 + cell % 30, 9.5 - cell // 30) for cell in _cells]
SEEN, UNSEEN = _places[:PRESENCES], _places[PRESENCES:]
NAME = "Bradypus variegatus"


@dataclass(frozen=True)
class Case:
    """`error` is a pattern for the message. Without one, the run uses so many records and cells."""

    write: Callable
    algorithm: str = "fit"
    error: str = ""
    used: int | None = PRESENCES
    cells: int | None = CELLS


CASES = {}


def case(**expected):
    def register(write):
        CASES[write.__name__] = Case(write, **expected)
        return write

    return register


def layer(folder, name, values, **profile):
    return raster(folder / name, values, GRID, WGS84, **profile).path


def text(header, rows, delimiter=","):
    return "\n".join([header, *(delimiter.join(map(str, row)) for row in rows)]) + "\n"


def inputs(folder, header="lon,lat", rows=SEEN, delimiter=",", **changes):
    (folder / "records.csv").write_text(text(header, rows, delimiter), "utf-8")
    layers = [layer(folder, "heat.tif", HEAT), layer(folder, "rain.tif", RAIN)]
    return {"OCCURRENCES": str(folder / "records.csv"), "COVARIATES": layers, **changes}


def marked(yes, no):
    return [(*xy, *yes) for xy in SEEN] + [(*xy, *no) for xy in UNSEEN]


def workbook(path, **sheets):
    def cell(column, row, value):
        place = f'r="{chr(65 + column)}{row}"'
        if isinstance(value, str):
            return f'<c {place} t="inlineStr"><is><t>{html.escape(value)}</t></is></c>'
        return f"<c {place}><v>{value}</v></c>"

    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    relation = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
    names = links = ""
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("[Content_Types].xml", f'<Types><Override ContentType="{kind}"/></Types>')
        for n, (name, rows) in enumerate(sheets.items(), 1):
            names += f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>'
            links += f'<Relationship Id="r{n}" Type="{relation}/worksheet" Target="sheet{n}.xml"/>'
            data = "".join(
                f'<row r="{r}">{"".join(cell(c, r, v) for c, v in enumerate(row) if v != "")}</row>'
                for r, row in enumerate(rows, 1)
            )
            sheet = f"<worksheet {main}><sheetData>{data}</sheetData></worksheet>"
            book.writestr(f"xl/sheet{n}.xml", sheet)
        index = f'<workbook {main} xmlns:r="{relation}"><sheets>{names}</sheets></workbook>'
        book.writestr("xl/workbook.xml", index)
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
    return str(path)


def archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return str(path)


def kml(path, **folders):
    """A folder holds points, or rings."""

    def shape(item):
        if isinstance(item[0], float):
            return f"<Point><coordinates>{item[0]},{item[1]}</coordinates></Point>"
        ring = f"<coordinates>{' '.join(f'{x},{y}' for x, y in item)}</coordinates>"
        return (
            f"<Polygon><outerBoundaryIs><LinearRing>{ring}</LinearRing></outerBoundaryIs></Polygon>"
        )

    body = "".join(
        f"<Folder><name>{name}</name>"
        + "".join(f"<Placemark>{shape(item)}</Placemark>" for item in items)
        + "</Folder>"
        for name, items in folders.items()
    )
    path.write_text(
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>'
    )
    return str(path)


def netcdf(folder, dimension="time", units="days since 2000-01-01"):
    tiff = layer(folder, "source.tif", np.array([HEAT, HEAT + RAIN]))
    with rasterio.open(tiff, "r+") as file:
        tags = {f"NETCDF_DIM_{dimension}_DEF": "{2,6}", f"{dimension}#units": units}
        tags[f"NETCDF_DIM_{dimension}_VALUES"] = "{0,3653}"
        file.update_tags(NETCDF_DIM_EXTRA=f"{{{dimension}}}", **tags)
        for band in (1, 2):
            file.update_tags(band, NETCDF_VARNAME="thetao")
    rasterio.shutil.copy(tiff, folder / "thetao.nc", driver="netCDF")
    return str(folder / "thetao.nc")


def ascii_grid(path, gap):
    cells = np.where(ramp() % 30 < 10, gap, HEAT.astype(str))
    head = "ncols 30\nnrows 20\nxllcorner -70\nyllcorner -10\ncellsize 1\nNODATA_value -9999"
    path.write_text(text(head, cells, " "))
    return str(path)


def grd(path, values, **terms):
    path.write_text("[general]\n" + "".join(f"{key}= {value} \n" for key, value in terms.items()))
    values.tofile(path.with_suffix(".gri"))
    return str(path)


R_GRID = {"nrows": 20, "ncols": 30, "xmin": -70, "ymin": -10, "xmax": -40, "ymax": 10}
R_GRID |= {"projection": "+proj=longlat +datum=WGS84", "datatype": "INT2S", "nodatavalue": -32768}


def fitted(folder, covariates):
    settings = RunSettings(
        occurrences=inputs(folder)["OCCURRENCES"],
        covariates=covariates,
        output_folder=str(folder / "fitted"),
        outputs={"REPORT": None},
    )
    return run_fit(settings).files["OUTPUT_MODEL"]


@case()
def ebird_zero_filled(folder):
    header = "longitude,latitude,observation_count,species_observed,all_species_reported"
    return inputs(folder, header, marked(("X", "TRUE", "FALSE"), (0, "FALSE", "TRUE")))


@case()
def pseudo_absences_as_na(folder):
    return inputs(folder, "lon,lat,presence", marked([1], ["NA"]))


@case(error="'found' of OCCURRENCES may mark absences.*RESPONSE_FIELD.*ALL_PRESENCES")
def a_late_zero_under_another_name(folder):
    return inputs(folder, "lon,lat,found", [(*xy, 1) for xy in SEEN * 60] + [(*UNSEEN[0], 0)])


@case(used=100)
def protected_area(folder):
    return inputs(folder, "lon,lat,PA", marked([1], [0]), ALL_PRESENCES=True)


@case()
def present_with_a_count_of_zero(folder):
    header = "decimalLongitude,decimalLatitude,occurrenceStatus,individualCount"
    return inputs(folder, header, marked(("PRESENT", 0), ("", 0)))


@case(cells=400)
def alpha_band(folder):
    inside = ramp() % 30 >= 10
    bands = np.array([HEAT * inside, 32767 * inside], np.int16)
    colours = {"colorinterp": (ColorInterp.gray, ColorInterp.alpha)}
    path = layer(folder, "clipped.tif", bands, alpha="YES", set_up=colours)
    return inputs(folder, COVARIATES=[path])


@case(cells=400)
def modis_fill_codes(folder):
    column = ramp() % 30
    lai = layer(folder, "lai.tif", np.where(column < 5, 250 + column, HEAT).astype(np.uint8))
    with rasterio.open(lai, "r+") as file:
        file.update_tags(valid_range="0, 200")
    npp = np.where((column >= 5) & (column < 10), 32765 + column % 2, RAIN * 7).astype(np.int16)
    return inputs(folder, COVARIATES=[lai, layer(folder, "npp.tif", npp)])


@case(cells=400)
def nan_in_a_grid_of_integers(folder):
    return inputs(folder, COVARIATES=[ascii_grid(folder / "heat.asc", "nan")])


@case()
def kml_folders(folder):
    return inputs(folder, OCCURRENCES=kml(folder / "seen.kml", y2019=SEEN[:9], y2020=SEEN[9:]))


@case(error=r"2 steps of time: 2000-01-01, 2010-01-01.*\|bands=1")
def netcdf_times(folder):
    return inputs(folder, COVARIATES=[netcdf(folder)])


@case()
def netcdf_time_chosen(folder):
    return inputs(folder, COVARIATES=[netcdf(folder) + "|bands=2"])


@case(error=r"early, late.*book.xlsx\|layername=early")
def two_sheets_of_records(folder):
    sheets = {"early": [("lon", "lat"), *UNSEEN], "late": [("lon", "lat"), *SEEN]}
    return inputs(folder, OCCURRENCES=workbook(folder / "book.xlsx", **sheets))


@case()
def one_sheet_chosen(folder):
    given = two_sheets_of_records(folder)
    return given | {"OCCURRENCES": given["OCCURRENCES"] + "|layername=late"}


@case()
def hemisphere_column(folder):
    # Mirrored, the southern records would share cells with northern ones.
    places = [(x, y) for x in np.arange(-59.5, -49) for y in (1.5, -1.5, 4.5, -4.5)][:PRESENCES]
    return inputs(folder, "Latitude,N/S,Longitude", [(abs(y), "NS"[y < 0], x) for x, y in places])


@case(error="2 species in its column 'name'")
def two_species_under_name(folder):
    return inputs(folder, "lon,lat,name", marked([NAME], ["Canis latrans"]))


@case(algorithm="prepareoccurrences", cells=None)
def an_atlas_names_its_uncertainty(folder):
    header = "Longitude (WGS84),Latitude (WGS84),Coordinate uncertainty (m)"
    return inputs(folder, header, marked([70.7], [7071.1]), MAX_UNCERTAINTY=1000)


@case(error="off the globe.*decimal marks")
def lost_decimals(folder):
    rows = [(x * 10, y * 100) for x, y in SEEN] + UNSEEN[:9]
    return inputs(folder, "decimalLongitude;decimalLatitude", rows, ";")


@case(algorithm="project", used=None)
def worldclim_future(folder):
    present = [layer(folder, f"wc2.1_10m_bio_{n}.tif", v) for n, v in ((1, HEAT), (12, RAIN))]
    bands = np.array([HEAT + 2, *[HEAT * 100] * 10, RAIN])
    names = {"descriptions": [f"bio{n:02}" for n in range(1, 13)]}
    future = layer(folder, "wc2.1_10m_bioc_MIROC6_ssp245_2041-2060.tif", bands, set_up=names)
    return {"MODEL": fitted(folder, present), "COVARIATES": [future]}


@case(algorithm="project", error="band 2 for env_1, band 1 for env_2.*COVARIATE_MAPPING")
def unnamed_bands_in_another_order(folder):
    present = layer(folder, "present/env.tif", np.array([HEAT, RAIN // 18 - 20]))
    future = layer(folder, "future/env.tif", np.array([RAIN // 18 - 18, HEAT + 2]))
    return {"MODEL": fitted(folder, [present]), "COVARIATES": [future]}


@case()
def maxent_header_and_a_total(folder):
    rows = [(NAME, *xy) for xy in SEEN] + [("Total", *UNSEEN[0])]
    return inputs(folder, "species,dd long,dd lat", rows)


@case()
def workbook_with_a_readme_and_a_title(folder):
    readme = [
        ["Sloths of 2020"],
        ["The columns lon and lat are in WGS 84"],
        ["species", "Its name"],
    ]
    rows = [["Survey"], [], ["species", "lon", "lat", 2020], *((NAME, *xy, 3) for xy in SEEN)]
    book = workbook(folder / "book.xlsx", Readme=readme, Data=[*rows, ["Total", "", "", 120]])
    return inputs(folder, OCCURRENCES=book)


@case()
def darwin_core_archive(folder):
    header = "decimalLongitude\tdecimalLatitude"
    members = {"verbatim.txt": text(header, UNSEEN, "\t"), "meta.xml": "<archive/>"}
    members |= {"occurrence.txt": text(header, SEEN, "\t"), "citations.txt": "GBIF"}
    return inputs(folder, OCCURRENCES=archive(folder / "download.zip", members))


@case()
def r_grid_with_trailing_spaces(folder):
    return inputs(folder, COVARIATES=[grd(folder / "heat.grd", HEAT, **R_GRID)])


@case(error="Maxent's own cache format.*density.Convert")
def maxent_cache(folder):
    (folder / "heat.mxe").write_bytes(b"\x1f\x8b")
    return inputs(folder, COVARIATES=[str(folder / "heat.mxe")])


@case()
def degrees_with_odd_signs(folder):
    rows = [(f"{int(-x)}˚30´0´´W", f"{int(abs(y))}º30’{'NS'[y < 0]}") for x, y in SEEN]
    return inputs(folder, "lon,lat", rows)


def check(expected, results):
    assert results.get("OCCURRENCES_USED") == expected.used
    if expected.cells:
        with rasterio.open(results["MEAN"]) as mean:
            assert mean.read(1, masked=True).count() == expected.cells
