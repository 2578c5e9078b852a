"""Prints all that a program can see of the calls which gpuprof stands in, and then fails."""

import ctypes
import errno
import fcntl
import os
import select
import signal
import socket
import sys
import threading
import time

import cuda


def show(function, *arguments):
    try:
        print(function(*arguments))
    except BaseException as error:
        print(type(error).__name__, getattr(error, "errno", None))


def interrupt(*_):
    signal.setitimer(signal.ITIMER_REAL, 0)
    raise KeyboardInterrupt


def interrupted(call, *arguments):
    """The signal is repeated, in case the first comes just before the call blocks."""
    signal.setitimer(signal.ITIMER_REAL, 0.003, 1)
    call(*arguments)


def errno_after_sync():
    ctypes.set_errno(errno.EDOM)
    return cuda.driver.cuCtxSynchronize(), ctypes.get_errno()


def fail_while_handling():
    try:
        raise KeyError("first")
    except KeyError:
        cuda.sync()
        time.sleep(0.001)
        print(repr(sys.exc_info()[1]))


cuda.start()
show(errno_after_sync)
cuda.launch()
empty, _ = os.pipe()
ours, theirs = socket.socketpair()
held = threading.Lock()
held.acquire()
show(os.read, 999, 1)
show(select.select, [999], [], [], 0)
show(os.waitpid, -1, 0)
show(fcntl.flock, 999, fcntl.LOCK_EX)
show(ours.recv, 1, socket.MSG_DONTWAIT)
show(held.acquire, True, 0.003)
show(select.poll().poll, 3)
show(fail_while_handling)

# Each wait is long enough for a walk, and ends with EINTR.
signal.signal(signal.SIGALRM, interrupt)
waits = [(time.sleep, 99), (held.acquire,), (os.read, empty, 1), (ours.recv, 1)]
for wait in [*waits, (select.select, [], [], []), (select.poll().poll,)]:
    show(interrupted, *wait)

threading.stack_size(1 << 16)
cuda.in_threads(lambda: (show(errno_after_sync), cuda.launch(), time.sleep(0.003), cuda.launch()))
print(sorted(os.listdir("/proc/self/fd")), len(sys._current_frames()), sys.gettrace())
cuda.sync()
raise LookupError("the end")
