"""A damaged model file is refused with a clear error, in little memory."""

import json
import math
import subprocess
import sys
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from habitatmc.core import InputError, fit, load_model
from habitatmc.core.models import stored
from habitatmc.core.models.model_file import FORMAT_VERSION, save_model
from habitatmc.core.models.predictor import Predictor

SPECIMENS = Path(__file__).parent / "model-1"
HEMI = SPECIMENS / "hemi.hmc"
# Between them they hold every stored class of format 1.
VARIED = ("hemi", "maxent", "bioclim", "linear", "ensemble")
LOAD_UNDER_A_CAP = """
import resource, sys
from habitatmc.core import InputError, load_model

load_model(sys.argv[1])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200 * 2**20,) * 2)
for path in sys.argv[2:]:
    try:
        print(len(load_model(path).iterations))
    except InputError as error:
        print(error)
"""


def parts(path):
    load_model(path)
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json")), archive.read("arrays.bin")


def write(path, manifest, arrays, padded=""):
    """The member `padded` is followed by 1 GB of zeros."""
    text = manifest if isinstance(manifest, str) else json.dumps(manifest)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in (("model.json", text.encode()), ("arrays.bin", arrays)):
            with archive.open(name, "w") as member:
                member.write(content)
                for _ in range(1024 * (name == padded)):
                    member.write(bytes(2**20))
    return path


def entries(node, key):
    """Every dictionary under `node` that has this key."""
    if isinstance(node, dict) and key in node:
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from entries(child, key)


def assert_refused(path, manifest, arrays, message="is damaged"):
    with pytest.raises(InputError, match=message):
        load_model(write(path, manifest, arrays))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_padding_is_refused_and_a_large_forest_opens_with_200_mb_to_spare(tmp_path):
    manifest, arrays = parts(HEMI)
    paths = [write(tmp_path / n, manifest, arrays, n) for n in ("model.json", "arrays.bin")]
    manifest["content"]["fields"]["ranges"]["shape"] = [2**26, 2]
    paths.append(write(tmp_path / "claimed", manifest, arrays, "arrays.bin"))

    saved = load_model(SPECIMENS / "random_forest.hmc")
    trees = saved.model.predictor
    repeated = ("sizes", "covariates", "cuts", "leaves")
    large = replace(trees, **{n: np.concatenate([getattr(trees, n)] * 1250) for n in repeated})
    count = 120 * 2**20 // sum(getattr(large, name).nbytes for name in repeated)
    saved = replace(
        saved,
        iterations=(replace(saved.model, predictor=large),) * count,
        thresholds=dict.fromkeys(saved.thresholds, np.ones(count)),
    )
    save_model(saved, tmp_path / "forest")

    command = [sys.executable, "-c", LOAD_UNDER_A_CAP, HEMI, *paths, tmp_path / "forest"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert "model.json, which is padded" in lines[0]
    assert "arrays, which are longer than it says" in lines[1]
    assert "needs more memory than is free" in lines[2]
    assert lines[3] == str(count)


@pytest.mark.parametrize("name", VARIED)
def test_any_array_of_nan_is_refused(name, tmp_path):
    manifest, arrays = parts(SPECIMENS / f"{name}.hmc")
    for entry in entries(manifest, "array"):
        if "f" in entry["array"] and math.prod(entry["shape"]):
            nan, start = np.full(entry["shape"], np.nan, entry["array"]).tobytes(), entry["offset"]
            damaged = arrays[:start] + nan + arrays[start + len(nan) :]
            assert_refused(tmp_path / "m", manifest, damaged)


@pytest.mark.parametrize("name", VARIED)
def test_any_array_of_another_shape_or_type_is_refused(name, tmp_path):
    manifest, arrays = parts(SPECIMENS / f"{name}.hmc")
    for entry in entries(manifest, "array"):
        whole, shape, dtype = dict(entry), entry["shape"], entry["array"]
        swapped = dtype.replace("f", "i") if "f" in dtype else "<f8"
        changes = [{"shape": each} for each in ([*shape, 1], [10**15], [-1], ["x", 10**12])]
        changes += [{"array": each} for each in (swapped, "|O", ">f8")]
        for change in (*changes, {"offset": entry["offset"] + 8}):
            entry.update(change)
            assert_refused(tmp_path / "m", manifest, arrays)
            entry.update(whole)


@pytest.mark.parametrize("name", VARIED)
def test_any_field_that_is_missing_or_of_another_type_is_refused(name, tmp_path):
    manifest, arrays = parts(SPECIMENS / f"{name}.hmc")
    for entry in {each["type"]: each for each in entries(manifest, "fields")}.values():
        whole = entry["fields"]
        for tag in whole.keys() - stored.FORMS[stored.CLASSES[entry["type"]]].added:
            entry["fields"] = {other: value for other, value in whole.items() if other != tag}
            assert_refused(tmp_path / "m", manifest, arrays, f"lacks {tag}")
            for wrong in (math.nan, [[None]]):
                entry["fields"] = whole | {tag: wrong}
                assert_refused(tmp_path / "m", manifest, arrays)
        entry["fields"] = whole


def test_absurd_nesting_is_refused(tmp_path):
    assert_refused(tmp_path / "m", "[" * 500_000, b"")
    manifest, arrays = parts(SPECIMENS / "ensemble.hmc")
    iterations = manifest["content"]["fields"]["iterations"]
    for _ in range(20):
        outer = json.loads(json.dumps(iterations[1]))
        outer["fields"]["predictor"]["fields"]["members"] = [iterations[0]]
        iterations[0] = outer
    assert_refused(tmp_path / "m", manifest, arrays, "too deep")


def test_a_curve_of_no_covariate_and_a_newer_format_are_refused(tmp_path):
    manifest, arrays = parts(HEMI)
    assert_refused(tmp_path / "m", manifest | {"version": FORMAT_VERSION + 1}, arrays, "newer")
    next(entries(manifest, "columns"))["columns"] = [77]
    assert_refused(tmp_path / "m", manifest, arrays)


def test_a_file_that_is_cut_short_or_overwritten_is_refused(tmp_path):
    whole, (manifest, arrays) = HEMI.read_bytes(), parts(HEMI)
    for content in (whole[: len(whole) // 2], whole[:900] + b"xx" + whole[902:], b""):
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(InputError, match="is damaged"):
            load_model(tmp_path / "m")
    assert_refused(tmp_path / "m", manifest, arrays[:-8], "shorter")
    assert_refused(tmp_path / "m", manifest, bytes(len(arrays)))
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("model.json", json.dumps(manifest))
    with pytest.raises(InputError, match=r"arrays\.bin"):
        load_model(tmp_path / "m")


def test_the_nan_and_infinity_of_a_sound_model_are_kept(tmp_path):
    saved = load_model(SPECIMENS / "glm.hmc")
    rows = saved.values.T
    model = fit("GLM", rows[saved.response > 0], rows[saved.response == 0], [2])
    save_model(replace(saved, model=model), tmp_path / "m")
    loaded = load_model(tmp_path / "m").model
    assert np.isnan(loaded.predictor.shares[2]).any() and np.isinf(loaded.predictor.features).any()
    np.testing.assert_array_equal(loaded.predict(rows), model.predict(rows))


def test_a_renamed_class_and_field_still_open_old_files(monkeypatch):
    expected = load_model(SPECIMENS / "bioclim.hmc").model.predictor.scores
    monkeypatch.delitem(stored.CLASSES, "Envelope")

    @dataclass(frozen=True)
    class Renamed(Predictor):
        tables: dict[int, np.ndarray]
        note: str = "new"
        link = None

    with pytest.raises(TypeError, match="one for each field"):
        stored.stored("Envelope", "scores", added="note")(Renamed)
    stored.stored("Envelope", "scores", added="note", tables="scores")(Renamed)
    loaded = load_model(SPECIMENS / "bioclim.hmc").model.predictor
    assert loaded.note == "new"
    np.testing.assert_equal(loaded.tables, expected)
