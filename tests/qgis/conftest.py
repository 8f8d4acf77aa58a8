import pytest

from habitatmc.tests.qgis.helper import CommandLine, Landscape, as_users_have_it, install
from habitatmc.tests.qgis.mirror import Mirror


@pytest.fixture(scope="session")
def landscape(tmp_path_factory):
    return Landscape.write(tmp_path_factory.mktemp("landscape é"))


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    return as_users_have_it(install(tmp_path_factory.mktemp("profile")))


@pytest.fixture
def command_line(profile, tmp_path):
    return CommandLine(dict(profile), tmp_path)


@pytest.fixture
def mirror():
    server = Mirror()
    yield server
    server.close()


@pytest.fixture
def project(qgis_app):
    from qgis.core import QgsProject

    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture
def run(qgis_app, project, landscape, tmp_path):
    """Runs an algorithm in this process, by default on `landscape` and without a report."""
    from qgis.core import QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback

    def run(name, feedback=None, **changes):
        algorithm = qgis_app.processingRegistry().createAlgorithmById(f"habitatmc:{name}")
        usual = {**landscape.inputs, "REPORT": None, "OUTPUT_FOLDER": str(tmp_path / "out")}
        usual = {key: v for key, v in usual.items() if algorithm.parameterDefinition(key)}
        run.context = QgsProcessingContext()
        run.context.setProject(project)
        feedback = feedback or QgsProcessingFeedback()
        results, ok = algorithm.run(usual | changes, run.context, feedback)
        run.log = feedback.textLog()
        assert "Traceback" not in run.log
        if not ok:
            raise QgsProcessingException(run.log)
        return results

    yield run
    # The context holds layers, which would crash Python if they outlived the application.
    run.context = None
