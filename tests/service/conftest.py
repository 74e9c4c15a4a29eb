import pytest
from browsing import browsing
from serving import serving
from tools import FAMILY


@pytest.fixture(scope="session")
def service(database, tmp_path_factory):
    """Of the example proteins, and of the family."""
    folder = tmp_path_factory.mktemp("service")
    with serving(database, FAMILY, "--max-request", "1M", folder=folder) as service:
        yield service


@pytest.fixture
def browser(tmp_path):
    with browsing(tmp_path) as browser:
        yield browser
