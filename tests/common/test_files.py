import csv

import numpy as np

from habitatmc.core.common.tables import Table


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    Table({"=name": np.array(["=1+1", "@x", "é, a"]), "n": [-1.5, np.nan, None]}).write(
        tmp_path / "t.csv"
    )
    with (tmp_path / "t.csv").open(encoding="utf-8") as file:
        assert list(csv.reader(file)) == [
            ["'=name", "n"],
            ["'=1+1", "-1.5"],
            ["'@x", ""],
            ["é, a", ""],
        ]
