"""Leaves the GPU idle while it computes."""

import sys
import time
import zlib

import cuda

PAUSE_S, STEPS = 0.1, 3
DATA = bytes(range(256)) * 400


def for_a_while(seconds=PAUSE_S):
    until = time.monotonic() + seconds
    return iter(lambda: time.monotonic() < until, False)


def checksum():
    return sum(byte * byte for byte in DATA[:200])  # sums


def in_c():
    for _ in for_a_while():
        zlib.compress(DATA)  # in_c during
    cuda.launch()


def decode():
    for _ in for_a_while(2 * PAUSE_S):
        checksum()  # decodes


def in_python():
    decode()  # in_python during
    cuda.launch()


def work_or_sleep(works):
    (zlib.compress if works else time.sleep)(DATA if works else 0.002)  # both during


def elsewhere():
    for _ in for_a_while(PAUSE_S * 0.16):
        zlib.compress(DATA)


def both():
    """The process sees one part of the line's time, and the command the other."""
    for works in (False, True):
        for _ in for_a_while(PAUSE_S * 0.42):
            work_or_sleep(works)
    elsewhere()
    cuda.launch()


def once():
    """Samples have thinned out by the time of the longer part."""
    for _ in for_a_while(1.4):
        zlib.compress(DATA)
    for _ in for_a_while(2.2):
        zlib.compress(DATA)  # once during
    cuda.launch()


def all_over():
    for _ in for_a_while():
        zlib.compress(DATA)
        zlib.compress(DATA)
        zlib.compress(DATA)
        zlib.compress(DATA)
        zlib.compress(DATA)
        zlib.compress(DATA)
    cuda.launch()


cuda.start()
cuda.launch()
for name in sys.argv[1:]:
    for _ in range({"once": 1, "both": 10, "all_over": 10}.get(name, STEPS)):
        cuda.sync()
        globals()[name]()
cuda.sync()
