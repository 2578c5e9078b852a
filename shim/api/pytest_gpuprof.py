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
from typing import Any, NamedTuple

import pytest

FIXTURES = "(fixtures)"
TENSOR_PEAK = b"torch_tensor_peak_bytes"
TENSOR_RISE = b"torch_tensor_rise_bytes"
# A snapshot takes some 5 microseconds for each live tensor.
MAX_LISTED_TENSORS = 256
CUDA_FUNCTIONS = (
    "is_initialized",
    "device_count",
    "reset_peak_memory_stats",
    "max_memory_allocated",
    "memory_stats_as_nested_dict",
    "memory_snapshot",
    "memory_reserved",
    "default_stream",
)


def find_library() -> Any:
    """This file imports nothing of gpuprof's, so that it works when it is copied alone."""
    try:
        import ctypes

        library = ctypes.CDLL(None)
        if not library.gpuprof_is_enabled():
            return None
    except (ImportError, OSError, AttributeError):
        return None
    for function in (library.gpuprof_counter_peak, library.gpuprof_counter_add):
        function.argtypes = [ctypes.c_char_p, ctypes.c_int64]
    return library


def is_patched(function: Any) -> bool:
    """A test may count a mock's calls, or have given it only so many results."""
    return hasattr(function, "assert_called") or not function.__module__.startswith("torch")


def torch_cuda() -> Any:
    """torch.cuda, if the tests have started it. Nothing is imported or initialised for this."""
    cuda: Any = getattr(sys.modules.get("torch"), "cuda", None)
    functions = [getattr(cuda, name) for name in CUDA_FUNCTIONS if hasattr(cuda, name)]
    return (
        cuda
        if functions and not any(map(is_patched, functions)) and cuda.is_initialized()
        else None
    )


class Tensors(NamedTuple):
    """In bytes as they were asked for: what a block is rounded to depends on the cache."""

    requested: int
    live: dict[int, int]  # by device
    peaks: dict[int, int]
    blocks: frozenset[tuple[int, int]] | None  # each live tensor's address and size, if few

    @classmethod
    def now(cls, before: Tensors) -> Tensors:
        cuda = torch_cuda()
        if not cuda:
            return before
        devices = range(cuda.device_count())
        stats = [cuda.memory_stats_as_nested_dict(i) for i in devices]
        sizes = [each["requested_bytes"]["all"] for each in stats]
        requested = sum(each["allocated"] for each in sizes)
        live = {i: sizes[i]["current"] for i in devices}
        if (requested, live) == (before.requested, before.live):
            blocks = before.blocks
        elif sum(each["allocation"]["all"]["current"] for each in stats) > MAX_LISTED_TENSORS:
            blocks = None
        else:
            blocks = frozenset(live_blocks(cuda) if any(live.values()) else ())
        return cls(requested, live, {i: sizes[i]["peak"] for i in devices}, blocks)

    def bytes_not_in(self, other: Tensors) -> int:
        if self.blocks is None or other.blocks is None:
            return max(0, sum(self.live.values()) - sum(other.live.values()))
        return sum(size for _, size in self.blocks - other.blocks)


NO_TENSORS = Tensors(0, {}, {}, frozenset())


def live_blocks(cuda: Any) -> Iterator[tuple[int, int]]:
    try:
        segments = cuda.memory_snapshot(include_traces=False)
    except TypeError:
        segments = cuda.memory_snapshot()
    for segment in segments:
        address = segment["address"]
        for block in segment["blocks"]:
            if block["state"] == "active_allocated":
                yield address, block["requested_size"]
            address += block["size"]


class Regions:
    def __init__(self, library: Any) -> None:
        self.library = library
        self.latest = NO_TENSORS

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

    @contextlib.contextmanager
    def own_tensors(self, *, with_rise: bool = False) -> Iterator[None]:
        """Tells this region's tensors from those that others left, without freeing any."""
        start = None
        with contextlib.suppress(Exception):
            start = self.latest = Tensors.now(self.latest)
        yield
        with contextlib.suppress(Exception):
            if start is None or not torch_cuda():
                return
            end = self.latest = Tensors.now(start)
            if not end.requested:
                return  # Only the native allocator counts requests.
            # Less than before means that the test reset the count.
            earlier = start.requested if start.requested <= end.requested else 0
            sums = {
                b"torch_tensor_requested_bytes": end.requested - earlier,
                b"torch_tensor_kept_bytes": end.bytes_not_in(start),
                b"torch_tensor_released_bytes": start.bytes_not_in(end),
            }
            for name, value in sums.items():
                self.library.gpuprof_counter_add(name, value)
            for device, peak in end.peaks.items() if with_rise else ():
                rise = max(0, peak - start.live.get(device, 0))
                self.library.gpuprof_counter_peak(TENSOR_RISE, rise)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self) -> Iterator[None]:
        with self.region(FIXTURES), self.own_tensors():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Iterator[None]:
        with self.region(item.nodeid), self.tensor_peak(), self.own_tensors(with_rise=True):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_teardown(self) -> Iterator[None]:
        with self.region(FIXTURES), self.own_tensors():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        is_parameter = getattr(fixturedef.func, "__module__", "") == "_pytest.python"
        with contextlib.nullcontext() if is_parameter else self.region(fixturedef.argname):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Iterator[None]:
        """The report of a failure, even an expected one, prints tensors, and so reads them."""
        has_failed = call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception)
        with self.region(f"{item.nodeid} (report)") if has_failed else contextlib.nullcontext():
            yield

    def pytest_sessionfinish(self) -> None:
        """gpuprof reads its timings only in a driver call, which the last test may not make."""
        with contextlib.suppress(Exception):
            if cuda := torch_cuda():
                for device in filter(cuda.memory_reserved, range(cuda.device_count())):
                    cuda.default_stream(device).query()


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
