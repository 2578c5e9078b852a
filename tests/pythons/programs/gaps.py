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

PAUSE_S, STEPS = 0.02, 3
never, _ = os.pipe()


def sleep():
    cuda.sync()  # sleep from
    time.sleep(PAUSE_S)  # sleep during
    cuda.launch()  # sleep to


def get():
    batches = queue.Queue()
    threading.Timer(PAUSE_S, batches.put, [0]).start()
    cuda.sync()  # get from
    batches.get()  # get during
    cuda.launch()  # get to


def selects():
    cuda.sync()  # selects from
    select.select([never], [], [], PAUSE_S)  # selects during
    cuda.launch()  # selects to


def polls():
    for kind in (selectors.PollSelector, selectors.EpollSelector):
        with kind() as selector:
            selector.register(never, selectors.EVENT_READ)
            cuda.sync()  # polls from
            selector.select(PAUSE_S)  # polls during
            cuda.launch()  # polls to


def receives():
    ours, theirs = socket.socketpair()
    threading.Timer(PAUSE_S, theirs.send, [b"."]).start()
    cuda.sync()  # receives from
    ours.recv(1)  # receives during
    cuda.launch()  # receives to


def load():
    time.sleep(PAUSE_S / 2)
    time.sleep(PAUSE_S / 2)
    time.sleep(PAUSE_S / 2)
    time.sleep(PAUSE_S / 2)


def spread():
    """No one line of the callee has most of it."""
    cuda.sync()  # spread from
    load()  # spread during
    cuda.launch()  # spread to


def allocates():
    cuda.sync()  # allocates from
    time.sleep(PAUSE_S)  # allocates during
    block = cuda.alloc(256)
    cuda.upload(block, 256)  # allocates to


def computes():
    """The sleep is a small part."""
    cuda.sync()  # computes from
    began = time.monotonic()
    time.sleep(0.001)  # computes little
    until = time.monotonic() + max(PAUSE_S, 3 * (time.monotonic() - began))
    while time.monotonic() < until:
        pass
    cuda.launch()  # computes to


def main():
    cuda.start()
    cuda.launch()
    for name in sys.argv[1:]:
        for _ in range(STEPS):
            globals()[name]()
    cuda.sync()


main()
