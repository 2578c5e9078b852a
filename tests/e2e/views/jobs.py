"""Jobs that give every view something to show."""

import os

from harness import escape, program, workload

FULL = {"GPUPROF_DETAIL": "full"}

GEMM = "_ZN7cutlass6KernelINS_4gemm4GemmIfLi128ELi64EEEEEvNT_6ParamsE"
ADD = (
    "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_addIfEENS_6detail5Array"
    "IPcLi3EEEEEviT0_T1_"
)

# Each tries to end its surroundings in some format. SHOWN is how every view spells them.
HOSTILE = {
    "markup": b"</script><img src=x onerror=alert()>&amp;",
    "quotes": b"\"'`|\\|*a*[b](c)}{",
    "lines": b"one\ntwo\r\t# three",
    "escapes": b"\x1b[31m\x1b];t\x07\xc2\x9b\xe2\x80\xae",
    "bytes": b"\xff\xc3(\xed\xa0\x80",
    "wide": "核函数😀e\u0301".encode(),
}
SHOWN = {
    "markup": "</script><img src=x onerror=alert()>&amp;",
    "quotes": "\"'`|\\|*a*[b](c)}{",
    "lines": r"one\ntwo\r\t# three",
    "escapes": r"\x1b[31m\x1b];t\x07\x9b\u202e",
    "bytes": r"\xff\xc3(\xed\xa0\x80",
    "wide": "核函数😀e\u0301",
}


def as_file_name(name):
    return name.replace(b"/", b"_") if isinstance(name, bytes) else name.replace("/", "_")


def training(workers=3, steps=6):
    """Workers that take turns on a GPU lock, with regions, a graph, copies and a leak."""
    return [program("views/train"), "--workers", workers, "--steps", steps]


def crowded(run):
    """Records in "records" a GPU that two jobs fill, so that a third runs out and a fourth polls.

    The fourth gets its memory once the first has left. Gives the pids by the programs' names.
    """
    env = {"SIMCUDA_SHARED": run.path / "gpu", "GPUPROF_DIR": run.path / "records"}

    def start(name, script):
        path, script = workload(script)
        os.symlink(path, run.path / name)
        return run.preloaded([run.path / name, script], env=env, json=False, background=True)

    started = {
        "train": start("train", "alloc 10G; print up; pause").wait_for("up"),
        "serve": start("serve", "alloc 5G; print up; pause").wait_for("up"),
        "refused": start("refused", "try alloc 4G"),
    }
    started["refused"].finish()
    polls = "repeat 5 { meminfo; sleep 60ms }; meminfo; print polled"
    started["poller"] = start("poller", f"{polls}; pause; meminfo; alloc 8G; launch k; sync")
    started["poller"].wait_for("polled")
    for name in ("train", "poller", "serve"):
        started[name].finish(input="\n")
    return {name: process.pid for name, process in started.items()}


def hostile(folder):
    """A job whose kernels, regions, locks and command all have hostile names."""
    steps = []
    for name in HOSTILE.values():
        lock = escape(b"gpu" + as_file_name(name))
        steps.append(
            f"push R{escape(name)}; lock {lock}; launch K{escape(name)}; sync; unlock; pop"
        )
    path, script = workload("fork 2 { alloc 1M; " + "; ".join(steps) + " }; wait")
    link = bytes(folder) + b"/" + as_file_name(HOSTILE["markup"] + HOSTILE["escapes"])
    os.symlink(path, link)
    return [link, script]


def export(run, source, format, **options):
    """What `gpuprof report` writes for a record folder or a saved profile. It is valid UTF-8."""
    text = run.gpuprof("report", "--format", format, source, **options).stdout
    return text.encode().decode()
