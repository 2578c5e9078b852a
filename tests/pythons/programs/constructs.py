"""Calls the driver from each kind of frame. With "closed", after atexit has dropped the gate."""

import atexit
import contextlib
import functools
import gc
import os
import signal
import sys
import threading
import types
import weakref

import cuda

cuda.start()
block = cuda.alloc(4096)
# The peak, which would otherwise depend on how the threads below interleave.
cuda.free(cuda.alloc(1 << 20))
if "closed" in sys.argv:
    atexit._clear()


def plain():
    cuda.sync()
    cuda.direct()()
    cuda.direct(cuda.holding)()
    cuda.upload(block, 100)
    cuda.download(block, 200)
    cuda.free(cuda.alloc(512))
    cuda.sync(), cuda.sync(), cuda.upload(block, 300)


def generators():
    def inner():
        cuda.sync()
        try:
            yield cuda.sync()
            yield
        except KeyError:
            cuda.sync()
            yield
        finally:
            cuda.sync()

    def outer():
        yield from inner()
        cuda.sync()

    list(outer())
    thrown = outer()
    next(thrown)
    thrown.throw(KeyError())
    thrown.close()


def coroutines():
    @types.coroutine
    def pause():
        yield cuda.sync()

    async def numbers():
        for number in range(2):
            await pause()
            yield number, cuda.sync()

    async def main():
        async for _ in numbers():
            cuda.sync()
        return [cuda.sync() async for _ in numbers()]

    with contextlib.suppress(StopIteration):
        task = main()
        while True:
            task.send(None)


class Tensor:
    cuda.sync()

    def __init__(self):
        self.block = cuda.alloc(1024)

    def __del__(self):
        cuda.sync()
        cuda.free(self.block)

    @property
    def item(self):
        return cuda.sync()

    def __getitem__(self, _):
        return cuda.sync()


class Wrapped:
    """Its own frames are the framework's, so the line is the one that makes or drops it."""

    __init__ = cuda.sync_in_method
    __del__ = cuda.sync_in_method


def objects():
    tensor = Tensor()
    _ = tensor.item, tensor[0]
    tensor.cycle = tensor
    del tensor
    gc.collect(0)
    wrapped = Wrapped()
    reference = weakref.ref(wrapped, lambda _: cuda.sync())
    del wrapped
    assert reference() is None


# fmt: off
def expressions():
    [cuda.sync() for _ in range(2)]
    {number: cuda.sync()
     for number in range(2)
     if not cuda.sync()}
    any(cuda.sync() for _ in range(2))
    cuda.upload(
        block,
        cuda.sync()
        or 64,
    )
    (cuda
        .sync())
    sorted([1, 2], key=lambda _: cuda.sync() or 0)
    functools.partial(cuda.sync)()
# fmt: on


@contextlib.contextmanager
def managed():
    cuda.sync()
    yield
    cuda.sync()


def statements():
    with managed():
        try:
            cuda.sync()
            raise ValueError
        except ValueError:
            cuda.sync()
        finally:
            cuda.sync()
    signal.signal(signal.SIGUSR1, lambda *_: cuda.sync())
    os.kill(os.getpid(), signal.SIGUSR1)


def recurse(depth):
    return recurse(depth - 1) if depth else cuda.sync()


def long_function():
    """Its table of lines takes many reads, and has jumps too far for one entry."""
    parts = ["def long():\n"]
    for number in range(40):
        parts += ["    x = [0, 1][0] + len('')\n" * 50, "\n" * (number % 4) ** 7]
        parts += ["    for _ in (0,): x = " + "x + " * 4 * number + "(cuda.sync() or 0)\n"]
    exec(compile("".join(parts) + "long()", "/home/me/long.py", "exec"), {"cuda": cuda})


def everything():
    for function in (plain, generators, coroutines, objects, expressions):
        function()


def traced():
    def tracer(frame, event, _):
        frame.f_trace_opcodes = True
        if event == "line" and frame.f_code is plain.__code__:
            cuda.sync()
        return tracer

    for install in (sys.settrace, sys.setprofile):
        install(tracer)
        everything()
        install(None)
    if hasattr(sys, "monitoring"):
        monitoring, events = sys.monitoring, sys.monitoring.events
        monitoring.use_tool_id(3, "test")
        for event in (events.LINE, events.INSTRUCTION, events.CALL):
            monitoring.register_callback(3, event, lambda *_: None)
        monitoring.set_events(3, events.LINE | events.INSTRUCTION | events.CALL)
        everything()
        monitoring.set_events(3, 0)


# Enough turns for the interpreter to specialize the code.
for _ in range(3 if "closed" in sys.argv else 70):
    everything()
statements()
sys.setrecursionlimit(5000)
recurse(3000)
long_function()
traced()
threading.stack_size(1 << 18)
cuda.in_threads(lambda: [(plain(), generators()) for _ in range(10)], 4)
atexit.register(cuda.tell)
atexit.register(lambda: cuda.sync())
