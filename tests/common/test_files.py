import csv
from pathlib import Path

import numpy as np
import pytest

from habitatmc.core import InputError
from habitatmc.core.common.tables import Table
from habitatmc.core.publishing.staging import Staging


def test_outputs_appear_together_and_stale_statistics_go(tmp_path):
    for name in ("a.tif", "a.tif.aux.xml", "mine.txt"):
        (tmp_path / name).write_text("earlier")
    with Staging() as staging:
        staging.path(tmp_path / "a.tif").write_text("new")
        staging.path(tmp_path / "deep" / "b.csv").write_text("new")
        assert (tmp_path / "a.tif").read_text() == "earlier"
    found = {p.relative_to(tmp_path).as_posix(): p.read_text() for p in tmp_path.rglob("*.*")}
    assert found == {"a.tif": "new", "deep/b.csv": "new", "mine.txt": "earlier"}


def test_a_failure_leaves_no_trace(tmp_path):
    with pytest.raises(KeyError), Staging() as staging:
        staging.path(tmp_path / "new" / "deeper" / "a.tif").write_text("half")
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_a_locked_file_undoes_the_moves_before_it(tmp_path, monkeypatch):
    replace = Path.replace

    def locked(path, target):
        if path == tmp_path / "b":
            raise PermissionError("b is open in another program")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match="open in another program"), Staging() as staging:
        for name in "ab":
            (tmp_path / name).write_text("earlier")
            staging.path(tmp_path / name).write_text("new")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"a": "earlier", "b": "earlier"}


def test_an_input_is_safe_under_any_name(tmp_path):
    (tmp_path / "input").write_text("data")
    (tmp_path / "link").symlink_to(tmp_path / "input")
    with (
        pytest.raises(InputError, match="overwrite an input"),
        Staging([tmp_path / "input"]) as staging,
    ):
        staging.path(tmp_path / "link")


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
