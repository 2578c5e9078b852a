"""The gpuprof module for Python: regions and the window."""

import sys
import textwrap

import pytest

from harness import ROOT

pytestmark = pytest.mark.native

START = """
import asyncio, contextlib, ctypes, gpuprof, inspect, threading, weakref

cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)

def sync(count=1):
    cuda.cuCtxSetCurrent(context)
    for _ in range(count):
        assert cuda.cuCtxSynchronize() == 0
"""
VARIABLES = {"PYTHONPATH": ROOT / "shim/api", "PYTHONDONTWRITEBYTECODE": 1}


@pytest.fixture
def regions(run, tree):
    """Each region's calls and syncs. The script must say the same without the library."""

    def of(script, *flags):
        command = [sys.executable, "-Werror", "-c", START + textwrap.dedent(script)]
        result = run.job(command, *flags, env=VARIABLES)
        assert run.bare(command, env=VARIABLES).stdout == result.stdout
        assert result.profile["missed"] == []
        return tree(result.profile).column("calls", "syncs")

    return of


def test_blocks_and_functions_are_regions_and_exceptions_pass(regions):
    script = """
        class Model:
            @gpuprof.region("forward")
            def forward(self, count, *, fail):
                "Its documentation."
                sync(count)
                if fail:
                    raise fail
                return count

            @gpuprof.region("static")
            @staticmethod
            def static():
                return 7

        print(Model.forward.__doc__, inspect.signature(Model.forward), Model().static())
        for number, fail in enumerate([None, KeyboardInterrupt(), StopIteration(), None]):
            try:
                with gpuprof.region(f"step {number}"):
                    print(Model().forward(2, fail=fail))
                    sync()
            except BaseException as caught:
                print(caught is fail)
        with gpuprof.region("na\\xefve \\udc80"):
            pass
    """
    assert regions(script) == {
        "static": (1, 0),
        "step #": (4, 10),
        "step #/forward": (4, 8),
        "naïve \\udc80": (1, 0),
    }


def test_one_object_serves_many_threads_and_recursion(regions):
    script = """
        shared, together = gpuprof.region("work"), threading.Barrier(4)

        @shared
        def work(depth):
            together.wait()
            sync() if depth == 0 else work(depth - 1)

        threads = [threading.Thread(target=work, args=[1]) for _ in range(4)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    """
    assert regions(script) == {"work": (4, 4), "work/work": (4, 4)}


def test_a_generator_is_inside_only_while_it_makes_an_item(regions):
    script = """
        class Batch:
            pass

        @gpuprof.region("load")
        def batches():
            try:
                sync()
                print((yield Batch()))
                yield 2
            except ValueError:
                yield "caught"
            finally:
                print("closed")
            return "end"

        made = batches()
        print(inspect.isgeneratorfunction(batches), weakref.ref(next(made))())
        sync(10)
        print(made.send("sent"), made.throw(ValueError()))
        try:
            next(made)
        except StopIteration as end:
            print(end.value)
        made = batches()
        next(made)
        made.close()
    """
    assert regions(script) == {"load": (6, 2)}


def test_coroutines_may_end_in_any_order(regions):
    script = """
        async def first(began, ended):
            with gpuprof.region("first"):
                sync()
                await began.wait()
            ended.set()

        @gpuprof.region("second")
        async def second(began, ended):
            began.set()
            await ended.wait()
            sync(10)
            return "result"

        @gpuprof.region("stream")
        async def stream():
            sync()
            yield await asyncio.sleep(0, "item")

        async def main():
            events = asyncio.Event(), asyncio.Event()
            print(await asyncio.gather(first(*events), second(*events)))
            async for item in stream():
                print(item, inspect.iscoroutinefunction(second))
                sync(100)
            async with contextlib.AsyncExitStack() as stack:
                stack.enter_context(gpuprof.region("stacked"))

        asyncio.run(main())
    """
    assert regions(script) == {
        "first": (1, 1),
        "second": (1, 10),
        "stream": (2, 1),
        "stacked": (1, 0),
    }


def test_only_the_window_is_counted(regions):
    script = """
        with gpuprof.region("all"):
            sync(1)
            with contextlib.suppress(ValueError), gpuprof.window():
                sync(10)
                raise ValueError
            sync(100)
            gpuprof.window_start()
            sync(1000)
            gpuprof.window_stop()
            sync(2)
    """
    assert regions(script, "--window=profiler") == {"all": (1, 1010)}


@pytest.mark.parametrize("use", ["gpuprof.region(len)", "gpuprof.region('a')(dict)"])
def test_a_wrong_use_fails_whether_or_not_it_is_profiled(run, use):
    command = [sys.executable, "-c", f"import gpuprof; {use}"]
    for start in (run.bare, run.job):
        assert "TypeError" in start(command, env=VARIABLES, status=1).stderr


def test_it_is_idle_without_the_library_or_ctypes(run):
    script = "import gpuprof; print(gpuprof.is_enabled(), gpuprof.region('a')(len) is len)"

    def said(start, before="", **variables):
        return start([sys.executable, "-c", before + script], env=VARIABLES | variables).stdout

    assert said(run.preloaded) == "True False\n"
    assert said(run.bare) == "False True\n"
    assert said(run.preloaded, GPUPROF_ENABLE=0) == "False True\n"
    assert said(run.bare, "import sys; sys.modules['_ctypes'] = None; ") == "False True\n"
