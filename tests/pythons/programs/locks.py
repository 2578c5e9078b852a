"""Waits for GPU locks in three ways, each time until a child lets go."""

import fcntl
import os
import sys
import time

import cuda

FILELOCK = """
import fcntl, os, time

def acquire(path, tries, on_failure):
    for _ in range(tries):
        fd = os.open(path, os.O_RDWR | os.O_CREAT)
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return fd
        except OSError:
            os.close(fd)
        on_failure()
        time.sleep(0.005)
"""
exec(compile(FILELOCK, "/opt/site-packages/filelock/_api.py", "exec"), filelock := {})
acquire = filelock["acquire"]


def hold(path, lock=fcntl.flock, until_blocked=False):
    """A child takes the lock. It exits when the function that is returned has been called."""
    taken, told = os.pipe(), os.pipe()
    if not os.fork():
        lock(fd := os.open(path, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
        os.write(taken[1], b".")
        if until_blocked:
            wait_for_waiter(os.fstat(fd).st_ino)
        else:
            os.read(told[0], 1)
        time.sleep(0.02)
        os._exit(0)
    os.read(taken[0], 1)
    return lambda: os.write(told[1], b".")


def wait_for_waiter(inode):
    while True:
        with open("/proc/locks") as locks:
            if any("->" in line and f":{inode} " in line for line in locks):
                return
        time.sleep(0.002)


if "cuda" in sys.argv:
    cuda.start()
    cuda.sync()

hold("gpu-a.lock", until_blocked=True)
with open("gpu-a.lock", "w") as file:
    fcntl.flock(file, fcntl.LOCK_EX)  # flock

hold("gpu-b.lock", fcntl.lockf, until_blocked=True)
with open("gpu-b.lock", "w") as file:
    fcntl.lockf(file, fcntl.LOCK_EX)  # lockf

for _ in range(2):
    let_go = hold("gpu-c.lock")
    os.close(acquire("gpu-c.lock", 10**6, let_go))  # polled

os.close(acquire("gpu-c.lock", 1, None))

keep, let_go = hold("gpu-d.lock"), hold("gpu-e.lock")
assert acquire("gpu-d.lock", 3, lambda: None) is None  # given up
os.close(acquire("gpu-e.lock", 10**6, let_go))  # elsewhere
keep()
for _ in range(6):
    os.wait()
