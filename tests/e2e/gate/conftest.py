"""The gate has no threads, and nothing particular to a processor."""

from pathlib import Path

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """So its tests are `bulk`, but for those that profile threads and say so in their names."""
    for item in items:
        if item.path.parent == Path(__file__).parent and "thread" not in item.name:
            item.add_marker(pytest.mark.bulk)
