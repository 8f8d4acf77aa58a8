"""The names and colours of a raster's classes, in the sidecar that GDAL reads."""

from collections.abc import Mapping
from html import escape
from pathlib import Path

from ...settings.map_styles import MapStyle

# (name, GDAL's field type, GDAL's field usage)
FIELDS = (("value", 0, 5), ("class", 2, 2), ("red", 0, 6), ("green", 0, 7), ("blue", 0, 8))


def write_class_labels(raster: Path, legend: Mapping[int, str], style: MapStyle) -> None:
    """Write an attribute table beside `raster`, by which QGIS colours and labels it on opening."""
    colours = style.class_colours(len(legend))
    lines = [
        f'<FieldDefn index="{index}"><Name>{name}</Name><Type>{kind}</Type><Usage>{use}</Usage>'
        "</FieldDefn>"
        for index, (name, kind, use) in enumerate(FIELDS)
    ]
    for index, (code, colour) in enumerate(zip(sorted(legend), colours, strict=True)):
        cells = code, escape(legend[code], quote=False), *bytes.fromhex(colour[1:])
        lines.append(f'<Row index="{index}">{"".join(f"<F>{cell}</F>" for cell in cells)}</Row>')
    Path(f"{raster}.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><GDALRasterAttributeTable tableType="thematic">\n'
        + "\n".join(lines)
        + "\n</GDALRasterAttributeTable></PAMRasterBand></PAMDataset>\n",
        encoding="utf-8",
    )
