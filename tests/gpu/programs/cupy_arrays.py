"""CuPy: a kernel of one's own, a generated one, a memset and copies."""

import cupy
import numpy
import says

STEPS, COUNT, BLOCK = 40, 1 << 27, 256
SOURCE = """
extern "C" __global__ void add_one(float *data)
{
    data[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}
"""


def step():
    cupy.cuda.nvtx.RangePush("step")
    data.data.memset_async(0, data.nbytes)
    data[:BLOCK].set(numpy.ones(BLOCK, numpy.float32))
    add_one((COUNT // BLOCK,), (BLOCK,), (data,))
    value = (data[:BLOCK] * 2).get().sum()
    cupy.cuda.nvtx.RangePop()
    return value


add_one = cupy.RawKernel(SOURCE, "add_one")
data = cupy.empty(COUNT, cupy.float32)
value, loop_ns = says.repeat(step, STEPS, cupy.cuda.runtime.deviceSynchronize)
says.say("kernels/add_one/launches", STEPS)
says.say("regions/step/calls", STEPS)
says.say("least/memsets/bytes", STEPS * data.nbytes)
says.say("least/totals/peak_bytes", cupy.get_default_memory_pool().total_bytes())
says.finish(value, loop_ns)
