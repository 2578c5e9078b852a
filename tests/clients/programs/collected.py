"""A job that logs its memory with nvitop's collector, and idles until each line of its input."""

import ctypes
import sys

from nvitop import Device, HostProcess, ResourceMetricCollector

driver = ctypes.CDLL("libcuda.so.1")
context, block = ctypes.c_void_p(), ctypes.c_uint64()
# The collector follows this process only while something else refers to it.
this_process = HostProcess()
collector = ResourceMetricCollector(Device.all(), interval=0.02)


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


with collector(tag="job"):
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    for _ in range(2):
        print("idle", flush=True)
        sys.stdin.readline()
        call("cuMemAlloc_v2", ctypes.byref(block), ctypes.c_size_t(100 << 20))
        call("cuMemsetD8_v2", block, 0, ctypes.c_size_t(16))
        call("cuCtxSynchronize")
    print("idle", flush=True)
    sys.stdin.readline()
    print(*(f"{key}={value}" for key, value in collector.collect().items()), sep="\n")
