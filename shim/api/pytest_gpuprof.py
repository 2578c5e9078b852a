"""Makes each test a gpuprof region, so that baselines compare test by test.

    gpuprof run --json new.json -- pytest

pip registers it with pytest. Installed in another way, it needs `-p pytest_gpuprof`.

A test's region is named by its node id and holds its body alone. Fixtures have a region of their
own: which test pays for a shared one depends on the order. Without the library, this does nothing.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import pytest

FIXTURES = "(fixtures)"
TENSOR_PEAK = b"torch_tensor_peak_bytes"


def find_library() -> Any:
    """This file imports nothing of gpuprof's, so that it works when it is copied alone."""
    try:
        import ctypes

        library = ctypes.CDLL(None)
        if not library.gpuprof_is_enabled():
            return None
    except (ImportError, OSError, AttributeError):
        return None
    library.gpuprof_counter_peak.argtypes = [ctypes.c_char_p, ctypes.c_int64]
    return library


def torch_cuda() -> Any:
    """torch.cuda, if the tests have started it. Nothing is imported or initialised for this."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda is not None and cuda.is_initialized() is True else None


class Regions:
    def __init__(self, library: Any) -> None:
        self.library = library

    @contextlib.contextmanager
    def region(self, name: str) -> Iterator[None]:
        depth = self.library.gpuprof_region_depth()
        self.library.gpuprof_region_push_exact(name.encode(errors="backslashreplace"))
        try:
            yield
        finally:
            # A test that fails between a push and its pop must not swallow the tests after it.
            for _ in range(self.library.gpuprof_region_depth() - depth):
                self.library.gpuprof_region_pop()

    @contextlib.contextmanager
    def tensor_peak(self) -> Iterator[None]:
        """The driver sees what the caching allocator reserves, not what tensors use."""
        # A broken or mocked PyTorch costs the counter, never the test.
        with contextlib.suppress(Exception):
            if cuda := torch_cuda():
                for device in range(cuda.device_count()):
                    cuda.reset_peak_memory_stats(device)
        yield
        with contextlib.suppress(Exception):
            if cuda := torch_cuda():
                for device in range(cuda.device_count()):
                    peak = cuda.max_memory_allocated(device)
                    self.library.gpuprof_counter_peak(TENSOR_PEAK, peak)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self) -> Iterator[None]:
        with self.region(FIXTURES):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        with self.region(item.nodeid), self.tensor_peak():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_teardown(self) -> Iterator[None]:
        with self.region(FIXTURES):
            yield


def pytest_configure(config: pytest.Config) -> None:
    if library := find_library():
        config.pluginmanager.register(Regions(library), "gpuprof-regions")


def pytest_report_header(config: pytest.Config) -> list[str]:
    if find_library():
        return ["gpuprof: each test is a region"]
    installed = [plugin for plugin, _ in config.pluginmanager.list_plugin_distinfo()]
    if sys.modules[__name__] in installed and __name__ not in config.option.plugins:
        return []  # Nobody asked for it.
    return ["gpuprof: not profiling; start pytest with `gpuprof run --`"]
