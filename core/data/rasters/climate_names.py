"""Reads the variable, climate model, pathway and period from the name of a climate layer."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..vocabulary import CLIMATE_MODELS, CLIMATE_PATHWAY, CLIMATE_PERIOD, CLIMATE_SPELLINGS

EXTENSION = re.compile(r"\.(tiff?|asc|nc|vrt|img|bil|grd)$")
ARCHIVE = re.compile(r"wc2[._]\d_|chelsa_|[a-z]{2}(26|45|60|85)(bi|tn|tx|pr)\d+$")
# A model's name goes on in short parts, as in MPI-ESM1-2-HR. R writes its dashes as dots.
MODEL = rf"(?:{CLIMATE_MODELS})(?=[-.\d])\d*(?:[-.](?!bio|\d{{4}})[a-z0-9]{{1,6}}(?![a-z0-9]))*"


@dataclass(frozen=True)
class ClimateName:
    """Each part is in lower case, and is empty where the name does not give it.

    `variable` is spelt alike in all archives, with no leading zero: "bio1", "tmin7". `pathway` is
    like "ssp245" or "rcp85", and `period` like "2041-2060", "2050" or "present".
    """

    variable: str
    model: str
    pathway: str
    period: str


def read_climate_name(name: str) -> ClimateName:
    """Split the name of a file, folder or layer, as WorldClim, CHELSA and Bio-ORACLE give them.

    >>> read_climate_name("wc2.1_2.5m_bioc_MIROC6_ssp245_2041-2060.tif")
    ClimateName(variable='bio', model='miroc6', pathway='ssp245', period='2041-2060')
    >>> read_climate_name("CHELSA_bio01_1981-2010_V.2.1").variable
    'bio1'
    """
    text = EXTENSION.sub("", name.strip().casefold())
    is_from_archive = ARCHIVE.match(text)
    for pattern, replacement in CLIMATE_SPELLINGS:
        text = re.sub(pattern, replacement, text)
    model, text = _taken(MODEL, text)
    period, text = _taken(CLIMATE_PERIOD, text)
    if is_from_archive and not model:
        # The archives put the model just before the pathway, and never first.
        model, text = _taken(rf"(?<=_)[a-z][a-z0-9.-]+(?=_+(?:{CLIMATE_PATHWAY}))", text)
    pathway, text = _taken(CLIMATE_PATHWAY, text)
    text = _taken(CLIMATE_PERIOD, text)[1]
    words = [word.lstrip("0") or "0" for word in re.findall(r"[^\W\d_]+|\d+", text)]
    variable = re.sub(r"(?<=\D)_(?=\d)", "", "_".join(words))
    return ClimateName(variable, model, re.sub(r"[\W_]", "", pathway), re.sub("[_.]", "-", period))


def _taken(pattern: str, text: str) -> tuple[str, str]:
    """The first whole word that matches, and the text without it."""
    match = re.search(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])", text)
    return (match[0], text[: match.start()] + text[match.end() :]) if match else ("", text)
