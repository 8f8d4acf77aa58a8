"""The awkward files, through real qgis_process."""

import re

import pytest

from habitatmc.tests.data.awkward import CASES, check


@pytest.mark.parametrize("name", CASES)
def test_it_is_read_rightly_or_refused_with_the_cause(command_line, tmp_path, name):
    case = CASES[name]
    given = case.write(tmp_path) | ({"REPORT": ""} if case.cells else {})
    if case.error:
        assert re.search(case.error, command_line.error(case.algorithm, **given))
    else:
        check(case, command_line.results(case.algorithm, **given))
