"""The plugin loads without the scientific stack, and says how to get it."""

import subprocess
import sys

import pytest

pytest.importorskip("qgis.core")

from habitatmc.tests.qgis.helper import ROOT
from habitatmc.ui.dependencies import OPTIONAL, REQUIRED, advice


def test_loading_the_plugin_imports_none_of_the_stack(tmp_path):
    (tmp_path / "habitatmc").symlink_to(ROOT)
    script = (
        "import sys, qgis.core; before = set(sys.modules); import habitatmc.plugin;"
        "print(*set(sys.modules) - before)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "habitatmc.core.jobs.montecarlo" in imported.split()
    assert not {*REQUIRED, *OPTIONAL} & set(imported.split())


@pytest.mark.parametrize(
    ("module", "method", "package"),
    [("numba", "HEMI", "numba"), ("sklearn", "Random forest", "scikit-learn")],
)
def test_a_missing_package_is_named_with_its_command(
    command_line, landscape, tmp_path, module, method, package
):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules['{module}'] = None")
    command_line.environment["PYTHONPATH"] += f":{tmp_path}"
    error = command_line.error("fit", **landscape.inputs, METHOD=method)
    assert f"needs {package}." in error
    assert f"-c conda-forge {package}" in error


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("Debian", "sudo apt install python3-numba python3-sklearn"),
        ("OSGeo4W", "select python3-numba, python3-scikit-learn"),
        ("macOS", "numba scikit-learn numpy=="),
    ],
)
def test_each_platform_has_its_own_advice(qgis_app, kind, expected):
    assert expected in advice(["numba", "sklearn"], kind)
