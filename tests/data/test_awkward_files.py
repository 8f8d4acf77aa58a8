"""The awkward files, through Python. tests/qgis has the same through qgis_process."""

import re

import pytest

from habitatmc import core
from habitatmc.core.common.errors import InputError
from habitatmc.tests.data.awkward import CASES, check
from habitatmc.tests.data.helper import READS_A_LEADING_NAN

RUNS = {
    "fit": core.run_fit,
    "project": core.run_projection,
    "prepareoccurrences": core.run_prepare_occurrences,
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_read_rightly_or_refused_with_the_cause(tmp_path, name):
    case = CASES[name]
    given = {key.lower(): value for key, value in case.write(tmp_path).items()}
    if re.search(r"\.(xlsx|kml)", given.get("occurrences", "")):
        pytest.importorskip("osgeo")
    if name == "nan_in_a_grid_of_integers" and not READS_A_LEADING_NAN:
        pytest.skip("needs a later GDAL")
    outputs = {"REPORT": None} if case.cells else {}
    settings = core.RunSettings(**given, output_folder=str(tmp_path / "out"), outputs=outputs)
    if case.error:
        with pytest.raises(InputError, match=case.error):
            RUNS[case.algorithm](settings)
    else:
        result = RUNS[case.algorithm](settings)
        check(case, result.numbers | result.files)
