"""A jitted training step. XLA sends it from threads of its own, and in part as graphs."""

import importlib.util
import os
import pkgutil

import says

STEPS, ROWS, WIDTH = 40, 4096, 4096

# With a platform named, JAX neither falls back to the CPU nor asks the network about TPUs.
os.environ["JAX_PLATFORMS"] = "cuda"
os.environ["TPU_SKIP_MDS_QUERY"] = "1"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
# Autotuning would choose other kernels from one run to the next.
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"

plugins = importlib.util.find_spec("jax_plugins")
folders = plugins.submodule_search_locations if plugins else []
if not any("cuda" in plugin.name for plugin in pkgutil.iter_modules(folders)):
    says.leave_out("JAX has no CUDA plugin")

import jax  # noqa: E402
import numpy  # noqa: E402


def loss_of(weights, rows):
    for weight in weights:
        rows = jax.numpy.tanh(rows @ weight)
    return (rows * rows).mean()


@jax.jit
def train(weights, rows):
    loss, slopes = jax.value_and_grad(loss_of)(weights, rows)
    return [weight - 1e-3 * slope for weight, slope in zip(weights, slopes)], loss


def step():
    weights[:], loss = train(weights, batch)
    return float(loss)


weights = [jax.device_put(numpy.eye(WIDTH, dtype=numpy.float32)) for _ in range(3)]
batch = jax.device_put(numpy.ones((ROWS, WIDTH), numpy.float32))
step()
value, loop_ns = says.repeat(step, STEPS, lambda: jax.block_until_ready(weights))
says.say("least/copies/h2d/bytes", batch.nbytes + sum(weight.nbytes for weight in weights))
says.say("least/copies/d2h/count", STEPS)
says.finish(value, loop_ns)
