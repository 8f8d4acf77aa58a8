import pytest

from habitatmc.core import RunSettings, run_monte_carlo
from habitatmc.tests.virtual import sample_data


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return sample_data(tmp_path_factory.mktemp("sample é"), size=90, records=250)


@pytest.fixture(scope="session")
def settings_for(sample, tmp_path_factory):
    def settings_for(**changes):
        usual = {
            "occurrences": sample["OCCURRENCES"],
            "covariates": sample["COVARIATES"],
            "categorical": [sample["CATEGORICAL"]],
            "iterations": 6,
            "output_folder": tmp_path_factory.mktemp("run"),
            "outputs": {"REPORT": None},
        }
        return RunSettings(**usual | changes)

    return settings_for


@pytest.fixture(scope="session")
def model_file(settings_for):
    return run_monte_carlo(settings_for()).files["OUTPUT_MODEL"]
