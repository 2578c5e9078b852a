"""The checks, most valuable first: harm, then counts and times, then cost."""

from collections import namedtuple

from .agreement import check_agreement
from .calibration import check_calibration, check_process_list
from .overhead import check_overhead

Program = namedtuple("Program", "source arguments frameworks variables")
# `shows` has patterns for the rows that must be there, and ok, for the check to be ok.
Check = namedtuple("Check", "name about method program shows timed witnessed")


def native(source, *arguments):
    return Program(source, arguments, (), {})


def python(source, *frameworks):
    return Program(source, (), frameworks, {})


def on_one_connection(program):
    """All streams then share one hardware queue, so an event can hold up another's kernel."""
    return program._replace(variables={"CUDA_DEVICE_MAX_CONNECTIONS": 1})


def paced(shape):
    """A rehearsal has idle time only on the real clock. A GPU ignores the variable."""
    return native("paced.c", shape)._replace(variables={"SIMCUDA_CLOCK": "real"})


def agrees(name, about, program, shows, timed=True, witnessed=True):
    return Check(name, about, check_agreement, program, shows, timed, witnessed)


def measures(name, about, method, program):
    return Check(name, about, method, program, (), False, False)


def costs(name, what, program):
    return measures(f"overhead-{name}", f"the time added to {what}", check_overhead, program)


RUNTIME, GRAPH = native("runtime.cu", "work"), native("runtime.cu", "graph")
CUBLAS, WAITING = native("cublas.cu"), native("waiting.c")
PYTORCH = python("torch_eager.py", "torch")

KERNELS = ("launches", "device ns")
GRAPHS = ("replays", "graph launches", "graph ns")
THE_REST = ("syncs", "peak bytes", "h2d copies")
ACTIVITY = ("busy ns", "idle %")
STEPS = ("said: regions/step/calls", "result")

CHECKS = [
    agrees(
        "runtime",
        "the CUDA runtime: launches, copies, memsets, syncs and memory",
        RUNTIME,
        (*KERNELS, *THE_REST, "memsets"),
    ),
    measures(
        "calibration",
        "what gpuprof and its simulator assume",
        check_calibration,
        native("calibrate.c"),
    ),
    agrees(
        "driver",
        "the same through the driver API, with a graph; needs no nvcc",
        native("driver.c", "work"),
        (*KERNELS, *GRAPHS, *THE_REST, "memsets"),
    ),
    measures(
        "process-list",
        "what NVML says of a process's memory",
        check_process_list,
        native("process_list.c"),
    ),
    # How long these kernels wait differs from run to run.
    agrees(
        "waiting", "kernels that wait for each other", WAITING, ("launches", "result"), timed=False
    ),
    agrees(
        "waiting-one-connection",
        "the same with CUDA_DEVICE_MAX_CONNECTIONS=1",
        on_one_connection(WAITING),
        ("launches", "result"),
        timed=False,
    ),
    agrees("gpu-bound", "a GPU that is never idle", paced("gpu-bound"), ACTIVITY),
    agrees("starved", "a GPU that waits for its data, on two streams", paced("starved"), ACTIVITY),
    # Events disturb such kernels, so the most that can be asked is an honest error.
    agrees("launch-bound", "kernels shorter than a launch", paced("launch-bound"), ("busy ns",)),
    agrees("pytorch", "eager training", PYTORCH, (*KERNELS, *THE_REST, *STEPS)),
    agrees("graph", "a graph captured with the runtime", GRAPH, GRAPHS),
    agrees("cublas", "matrix products", CUBLAS, KERNELS),
    agrees("nvtx", "ranges and domains", native("nvtx.c"), (*KERNELS, "said: regions/inner")),
    agrees("short-kernels", "kernels of 2 to 200 us", native("driver.c", "short"), KERNELS),
    agrees(
        "one-connection",
        "the runtime's program with CUDA_DEVICE_MAX_CONNECTIONS=1",
        on_one_connection(RUNTIME),
        ("launches",),
        timed=False,
    ),
    costs("launches", "nothing but launches", native("driver.c", "launches")),
    agrees(
        "pytorch-graph",
        "a captured training step",
        python("torch_graph.py", "torch"),
        (*GRAPHS, *STEPS),
    ),
    # CUPTI serves one tool at a time, so torch.profiler is the witness.
    agrees(
        "pytorch-profiler",
        "running beside torch.profiler",
        python("torch_profiler.py", "torch"),
        ("said: regions/profiled/launches", "result"),
        witnessed=False,
    ),
    agrees(
        "pytorch-compile",
        "torch.compile, with its graphs",
        python("torch_compiled.py", "torch", "triton"),
        (*GRAPHS, *STEPS),
    ),
    # XLA may send all of its kernels in graphs, or none.
    agrees(
        "jax",
        "a jitted training step",
        python("jax_step.py", "jax"),
        ("launches|replays", "device ns|graph ns", "h2d copies", "result"),
    ),
    agrees(
        "cupy", "CuPy's kernels", python("cupy_arrays.py", "cupy"), (*KERNELS, "memsets", *STEPS)
    ),
    agrees(
        "triton",
        "a Triton kernel",
        python("triton_kernel.py", "torch", "triton"),
        ("launches of add_one", "device ns of add_one", *STEPS),
    ),
    costs("pytorch", "eager training", PYTORCH),
    costs("runtime", "the runtime's program", RUNTIME),
    costs("graph", "a graph's replays", GRAPH),
    costs("cublas", "matrix products", CUBLAS),
]
