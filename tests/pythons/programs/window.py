"""Syncs before, in and after a window, or on both sides of a reset."""

import ctypes
import os
import sys

import cuda


def work():
    cuda.sync()
    cuda.upload(block, 64)


cuda.start()
block = cuda.alloc(256)
for _ in range(3):
    work()
    cuda.sync()
if sys.argv[1] == "reset":
    ctypes.CDLL(os.environ["EXTENSION"]).extension_reset()
else:
    cuda.driver.cuProfilerStart()
cuda.notes.clear()
for _ in range(2):
    work()
    cuda.free(cuda.alloc(512))
cuda.tell()
if sys.argv[1] != "reset":
    cuda.driver.cuProfilerStop()
    work()
    cuda.sync()
