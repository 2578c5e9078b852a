"""Compiles a training step with JAX's CUDA plugin, for a GPU that is only described.

Running the step would need cuDNN and more, which have no stand-in.
"""

import argparse

import jax
import jax.numpy as jnp
import nvtx
from jax.experimental import topologies

WIDTH = 128

# XLA's GpuTargetConfigProto, for a device like the simulated one.
TARGET = """
platform_name: "CUDA"
device_description_str: "Simulated GPU"
gpu_device_info {
  cuda_compute_capability { major: 8 }
  core_count: 64
  fpus_per_core: 64
  clock_rate_ghz: 1.41
  threads_per_warp: 32
  threads_per_block_limit: 1024
  threads_per_core_limit: 2048
  registers_per_block_limit: 65536
  registers_per_core_limit: 65536
  block_dim_limit_x: 2147483647
  block_dim_limit_y: 65535
  block_dim_limit_z: 65535
  shared_memory_per_block: 49152
  shared_memory_per_block_optin: 166912
  shared_memory_per_core: 167936
  l2_cache_size: 41943040
  device_memory_size: 17179869184
  memory_bandwidth: 1555000000000
}
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--layers", type=int, default=2)
options = parser.parse_args()


def loss_of(weights, inputs):
    for layer in weights:
        inputs = jax.nn.gelu(inputs @ layer)
    return jnp.mean(inputs**2)


def train_step(weights, inputs):
    gradients = jax.grad(loss_of)(weights, inputs)
    return [layer - 0.01 * gradient for layer, gradient in zip(weights, gradients, strict=True)]


topology = topologies.get_topology_desc("simulated", "cuda", target_config=TARGET, topology="1x1x1")
on_gpu = jax.sharding.SingleDeviceSharding(topology.devices[0])
matrix = jax.ShapeDtypeStruct((WIDTH, WIDTH), jnp.float32, sharding=on_gpu)
with nvtx.annotate("compile"):
    compiled = jax.jit(train_step).lower([matrix] * options.layers, matrix).compile()
with nvtx.annotate("after"):
    print("fusions", compiled.as_text().count(" fusion("))
