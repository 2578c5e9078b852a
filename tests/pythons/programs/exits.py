"""Usage: exits.py COUNT

Has COUNT children exit with daemon threads inside gpuprof, and prints how each one ended.
"""

import atexit
import ctypes
import functools
import gc
import os
import select
import sys
import threading
import time

STATUS = 7
DEEP = """
def deep(depth, *functions):
    if depth:
        return deep(depth - 1, *functions)
    for function in functions:
        function()
"""
exec(compile(DEEP, "/opt/site-packages/torch/deep.py", "exec"), framework := {})
stall = ctypes.CDLL(None).stall_this_thread
cuda = type(sys)("cuda")
with open(os.path.join(os.environ["PYTHONPATH"], "cuda.py")) as file:
    CUDA = compile(file.read(), file.name, "exec")


def daemon(*functions):
    threading.Thread(target=lambda: framework["deep"](100, *functions), daemon=True).start()


def load():
    """As an import would, but with the module compiled once."""
    exec(CUDA, vars(cuda))


def start():
    load()
    cuda.start()


def call_for_ever(count):
    extension = ctypes.CDLL(os.environ["EXTENSION"])
    return functools.partial(extension.extension_call_for_ever, ctypes.byref(count))


def wait_for(*counts):
    while not all(count.value for count in counts):
        time.sleep(0.0002)


def calls(number):
    """One in four runs at full speed."""
    start()
    count = ctypes.c_int()
    daemon(cuda.enter, stall if number % 4 else int, call_for_ever(count))
    wait_for(count)


def waits(number):
    """The waits end at many moments of the shutdown."""
    start()
    held = threading.Lock()
    held.acquire()
    kinds = (time.sleep, lambda s: held.acquire(True, s), lambda s: select.select([], [], [], s))
    counts = [ctypes.c_int() for _ in range(3)]

    def wait(index):
        cuda.sync()
        counts[index].value = 1
        while True:
            kinds[index]((index + 1 + number % 5) * 0.0001)

    for index in range(len(counts)):
        daemon(cuda.enter, stall, functools.partial(wait, index))
    wait_for(*counts)


def first_call(number):
    """The exit begins as the thread is about to load the driver, to start it, or to call it."""
    reached = threading.Event()
    steps = [load, lambda: cuda.start(), stall, lambda: call_for_ever(ctypes.c_int())()]
    steps.insert(number % len(steps), reached.set)
    daemon(*steps)
    reached.wait()


def at_exit(number):
    atexit.register(calls, number)


def cleared(number):
    calls(number)
    atexit._clear()


def leave_to_child():
    if pid := os.fork():
        os._exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) % 256)


def forked(number):
    """The gate is open at the fork. Half of them clear atexit, as multiprocessing does."""
    load()
    leave_to_child()
    if number % 2:
        atexit._clear()
    calls(number)


def forked_in_walks(number):
    calls(number)
    leave_to_child()


def fresh(number):
    os.execv(sys.executable, [sys.executable, "-S", __file__, "0", str(number)])


WAYS = (calls, waits, first_call, at_exit, cleared, forked, calls, forked_in_walks, fresh)

if sys.argv[2:]:
    calls(int(sys.argv[2]))
    sys.exit(STATUS)
gc.freeze()
for number in range(int(sys.argv[1])):
    way = WAYS[number % len(WAYS)]
    if not (pid := os.fork()):
        way(number // len(WAYS))
        sys.exit(STATUS)
    print(way.__name__, pid, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
