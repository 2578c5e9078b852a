"""Keeps some blocks, runs out of memory, and then frees a part."""

import cuda

MIB = 1 << 20


def activations():
    return cuda.alloc(8 * MIB)  # activations


cuda.start()
weights = [cuda.alloc(MIB) for _ in range(3)]  # weights
cuda.free(cuda.alloc(MIB))
kept = [activations() for _ in range(5)]
assert cuda.alloc(1 << 40) is None  # too much
for block in kept[1:]:
    cuda.free(block)
cuda.tell()
