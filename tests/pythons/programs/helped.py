"""Waits in C for a thread that has no Python frames, and that leaves the GPU idle."""

import ctypes
import sys

import cuda

cuda.start()
cuda.launch()
helper = ctypes.CDLL(sys.argv[1])
calls = (cuda.driver.cuCtxSetCurrent, cuda.context, cuda.driver.cuLaunchKernel, cuda.kernel)
helper.work(*calls)  # waits
cuda.sync()
