"""Regions and the window, for a program that gpuprof profiles. Without the library they do nothing.

    with gpuprof.region("step"):
        ...

PYTEST_DONT_REWRITE: else pytest warns a program that imports this module before it starts pytest.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, TypeVar, cast

__all__ = ["is_enabled", "region", "window", "window_start", "window_stop"]

_Function = TypeVar("_Function", bound=Callable[..., Any])

# inspect's CO_COROUTINE and CO_ASYNC_GENERATOR. It takes longer to import than all of this module.
_CAN_AWAIT = 0x80 | 0x200


def _find_library() -> Any:
    try:
        import ctypes

        # PyDLL keeps the GIL: to give it up for so short a call could cost a whole time slice.
        library = ctypes.PyDLL(None)
        if not library.gpuprof_is_enabled():
            return None
    except (ImportError, OSError, AttributeError):
        return None
    library.gpuprof_range_start.restype = ctypes.c_uint64
    library.gpuprof_range_end.argtypes = [ctypes.c_uint64]
    return library


_library = _find_library()
_ENABLED = _library is not None
# The ranges that each coroutine has open. Only the thread that runs one touches its entry.
_ranges: dict[FrameType, list[int]] = {}


def _is_being_compiled() -> bool:
    """True in code that torch.compile traces, where a call to the library would split the graph."""
    compiler: Any = sys.modules.get("torch.compiler")
    return hasattr(compiler, "is_dynamo_compiling") and compiler.is_dynamo_compiling() is True


def is_enabled() -> bool:
    """Whether this process is being profiled."""
    return _ENABLED


class region:
    """Names a part of the program, as a context manager or a decorator.

    A region belongs to its thread. Coroutines take turns on one thread, and end in any order, so in
    an `async def` it is a start/end range instead. One object serves any number of threads.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('a region\'s name must be a str, as in gpuprof.region("step")')
        self.name = name

    def __enter__(self) -> None:
        if not _ENABLED or _is_being_compiled():
            return
        name = self.name.encode(errors="backslashreplace")
        caller = sys._getframe(1)
        if caller.f_code.co_flags & _CAN_AWAIT:
            _ranges.setdefault(caller, []).append(_library.gpuprof_range_start(name))
        else:
            _library.gpuprof_region_push(name)

    def __exit__(self, *exception: object) -> None:
        if not _ENABLED or _is_being_compiled():
            return
        if _ranges and (caller := sys._getframe(1)) in _ranges:
            _library.gpuprof_range_end(_ranges[caller].pop())
            if not _ranges[caller]:
                del _ranges[caller]
        else:
            _library.gpuprof_region_pop()

    def __call__(self, function: _Function) -> _Function:
        if isinstance(function, type):
            raise TypeError("gpuprof.region decorates a function or a method, not a class")
        if not _ENABLED:
            return function
        from ._decorator import wrap

        return cast(_Function, wrap(function, self))


def window_start() -> None:
    """Opens the window, in which work is counted. Under `--window profiler` it starts closed."""
    if _ENABLED and not _is_being_compiled():
        _library.gpuprof_window_start()


def window_stop() -> None:
    """Closes the window, for all threads."""
    if _ENABLED and not _is_being_compiled():
        _library.gpuprof_window_stop()


@contextlib.contextmanager
def window() -> Iterator[None]:
    """window_start() and window_stop() around a block."""
    window_start()
    try:
        yield
    finally:
        window_stop()
