"""Leaves the GPU idle in several ways. Each function has its own lines before and after."""

import os
import queue
import select
import selectors
import socket
import sys
import threading
import time

import cuda

never, _ = os.pipe()


def sleep(pause_s):
    cuda.sync()  # sleep from
    time.sleep(pause_s)  # sleep during
    cuda.launch()  # sleep to


def get(pause_s):
    batches = queue.Queue()
    threading.Timer(pause_s, batches.put, [0]).start()
    cuda.sync()  # get from
    batches.get()  # get during
    cuda.launch()  # get to


def selects(pause_s):
    cuda.sync()  # selects from
    select.select([never], [], [], pause_s)  # selects during
    cuda.launch()  # selects to


def polls(pause_s):
    poller = select.poll()
    cuda.sync()  # polls from
    poller.poll(pause_s * 1000)  # polls during
    cuda.launch()  # polls to


def epolls(pause_s):
    with selectors.EpollSelector() as selector:
        cuda.sync()  # epolls from
        selector.select(pause_s)  # epolls during
        cuda.launch()  # epolls to


def receives(pause_s):
    ours, theirs = socket.socketpair()
    threading.Timer(pause_s, theirs.send, [b"."]).start()
    cuda.sync()  # receives from
    ours.recv(1)  # receives during
    cuda.launch()  # receives to


def load(pause_s):
    time.sleep(pause_s / 4)
    time.sleep(pause_s / 4)
    time.sleep(pause_s / 4)
    time.sleep(pause_s / 4)


def spread(pause_s):
    """No one line of the callee has most of it."""
    cuda.sync()  # spread from
    load(pause_s)  # spread during
    cuda.launch()  # spread to


def allocates(pause_s):
    cuda.sync()  # allocates from
    time.sleep(pause_s)  # allocates during
    block = cuda.alloc(256)
    cuda.upload(block, 256)  # allocates to


def timed(pause_s):
    """A loop that times its steps first waits for the GPU, which has long been idle."""
    cuda.sync()  # timed from
    time.sleep(pause_s)  # timed during
    cuda.sync()
    cuda.launch()  # timed to


def computes(pause_s):
    """The sleep is a small part."""
    cuda.sync()  # computes from
    began = time.monotonic()
    time.sleep(0.001)  # computes little
    until = time.monotonic() + max(pause_s, 3 * (time.monotonic() - began))
    while time.monotonic() < until:
        pass
    cuda.launch()  # computes to


def alternates(pause_s):
    """Pauses too short for a backtrace each, before one kernel that two lines launch."""
    for _ in range(50):
        time.sleep(pause_s / 100)
        cuda.launch()  # first
        time.sleep(pause_s / 100)
        cuda.launch()  # second


def repeat(function):
    """Goes on until the pauses outweigh whatever a busy machine has added to them."""
    began, paused_s, pause_s = time.monotonic(), 0, 0.02
    while paused_s < 0.05 or paused_s < 0.75 * (time.monotonic() - began):
        function(pause_s)
        paused_s += pause_s
        pause_s *= 2


cuda.start()
cuda.launch()
for name in sys.argv[1:]:
    if name in ("alternates", "computes"):
        globals()[name](0.03)
    else:
        repeat(globals()[name])
cuda.sync()
