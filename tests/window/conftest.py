import pytest

from habitatmc.tests.virtual import sample_data


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return sample_data(tmp_path_factory.mktemp("it's a sample é"), size=70, records=120)
