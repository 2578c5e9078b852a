"""Ways in which a process comes to its first call. The argument names one."""

import ctypes
import os
import sys
import time


def work():
    import cuda

    cuda.start()
    block = cuda.alloc(256)
    for _ in range(5):
        cuda.sync()
        cuda.upload(block, 256)
    cuda.tell()


def worker_only():
    """The main thread runs no bytecode from before the driver is loaded until the work is done."""
    import _thread

    done = _thread.allocate_lock()
    done.acquire()
    _thread.start_new_thread(lambda: (time.sleep(0.02), work(), done.release()), ())
    done.acquire()


def at_exit():
    import atexit

    atexit.register(work)


def stale_tracer():
    """3.9 goes on giving the line at which a tracer last saw a frame."""
    sys._getframe().f_trace = sys._getframe(1).f_trace = lambda *_: None
    ctypes.CDLL("libcuda.so.1")
    work()


def under_tracer():
    def tracer(*_):
        return tracer

    sys.settrace(tracer)
    work()


def mocked_atexit():
    import atexit

    registered = []
    atexit.register = registered.append
    work()
    assert registered == []


def interrupted():
    """A Ctrl-C comes while gpuprof imports atexit."""

    class Finder:
        def find_spec(self, name, *_):
            if name == "atexit":
                raise KeyboardInterrupt

    sys.meta_path.insert(0, Finder())
    try:
        ctypes.CDLL("libcuda.so.1")
        work()
    except KeyboardInterrupt:
        work()
    else:
        sys.exit("the interrupt was lost")


def atexit_forbidden():
    sys.modules["atexit"] = None
    work()


def fork():
    """The parent has loaded the driver, and uses it only later."""
    import cuda

    def fork_and_wait():
        if not os.fork():
            work()
            os._exit(0)
        assert os.wait()[1] == 0

    fork_and_wait()
    cuda.in_threads(fork_and_wait)
    work()


def pools():
    import multiprocessing

    import cuda  # noqa: F401

    children = [multiprocessing.get_context(how).Process(target=work) for how in ("fork", "spawn")]
    for child in children:
        child.start()
    for child in children:
        child.join()
        assert child.exitcode == 0


if __name__ == "__main__":
    globals()[sys.argv[1]]()
