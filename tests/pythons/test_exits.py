"""At shutdown the interpreter frees the frames of daemon threads, wherever those threads are."""

import json
from collections import Counter

from harness import program
from harness.pythons import PROGRAMS

# For each of ten builds.
EXITS = 100
STATUS = 7
# What is freed is overwritten. Most of malloc's blocks, such as threads' states, are unmapped too.
POISON = {
    "PYTHONMALLOC": "debug",
    "MALLOC_PERTURB_": 165,
    "MALLOC_MMAP_THRESHOLD_": 0,
    "MALLOC_TOP_PAD_": 0,
}


def test_exits_with_daemon_threads_inside_gpuprof(run, python):
    preloads = run.variables.get("LD_PRELOAD", "")
    run.variables["LD_PRELOAD"] = f"{program('python/libstall.so')} {preloads}"
    env = POISON | {"SIMCUDA_LOG": None}
    result = run.preloaded([*python, PROGRAMS / "exits.py", EXITS], env=env)
    ends = [line.split() for line in result.stdout.splitlines()]
    assert len(ends) == EXITS
    assert Counter((way, status) for way, _, status in ends if status != str(STATUS)) == {}

    # Those threads were walking their frames.
    for way, pid, _ in ends:
        if way in ("calls", "waits", "at_exit", "cleared", "fresh"):
            sites = json.loads((result.folder / f"profile.{pid}.json").read_text())["call_sites"]
            assert any(site["python"] for site in sites), way
