import pytest

from .folders import Folder


@pytest.fixture
def folder(run):
    return Folder(run)
