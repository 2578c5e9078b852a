import pytest

from harness.watching import Watched


@pytest.fixture
def folder(run):
    return Watched(run)
