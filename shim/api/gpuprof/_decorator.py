"""Puts a function's work inside a region, and keeps the function's kind."""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from . import _is_being_compiled, region


def wrap(function: Any, around: region) -> Any:
    """A generator is inside only while it makes an item: what its consumer does is not its work."""
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(wrap(function.__func__, around))

    def plain(*arguments: Any, **keywords: Any) -> Any:
        if _is_being_compiled():
            return function(*arguments, **keywords)
        with around:
            return function(*arguments, **keywords)

    async def coroutine(*arguments: Any, **keywords: Any) -> Any:
        with around:
            return await function(*arguments, **keywords)

    def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        inner = function(*arguments, **keywords)
        if _is_being_compiled():
            return (yield from inner)
        resume, given = inner.send, None
        while True:
            try:
                with around:
                    made = [resume(given)]
            except StopIteration as end:
                return end.value
            finally:
                given = None
            try:
                # No reference stays here, or a batch would outlive its use.
                resume, given = inner.send, (yield made.pop())
            except BaseException as thrown:
                resume, given = inner.throw, thrown

    async def async_generator(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        inner = function(*arguments, **keywords)
        resume, given = inner.asend, None
        while True:
            try:
                with around:
                    made = [await resume(given)]
            except StopAsyncIteration:
                return
            finally:
                given = None
            try:
                resume, given = inner.asend, (yield made.pop())
            except BaseException as thrown:
                resume, given = inner.athrow, thrown

    wrapper: Callable[..., Any] = plain
    if inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.isasyncgenfunction(function):
        wrapper = async_generator
    # torch.compile limits how often it compiles one code object, so wrappers must not share theirs.
    wrapper.__code__ = wrapper.__code__.replace()
    return functools.wraps(function)(wrapper)
