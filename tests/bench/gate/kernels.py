"""A C program with three kernels, run afresh for each trial."""

import shlex

from trials import IS_ALWAYS_CAUGHT, IS_CAUGHT, PASSES, Trial, check, gpuprof, judge

from harness import SIM

RUNS = 10

JOB = """
kernel gemm {gemm}us; kernel softmax 50us; kernel add 20us
repeat 4 {{ h2d 64K; repeat 10 {{ launch gemm; launch softmax; launch add }}; sync }}; {extra}
"""

CHANGES = {
    "None": ({}, PASSES, "kernel[gemm].device.total"),
    "One kernel 10% slower": ({"gemm": 220}, IS_CAUGHT, "kernel[gemm].device.total"),
    "One extra sync": ({"extra": "sync"}, IS_ALWAYS_CAUGHT, "syncs"),
}


def command(gemm=200, extra=""):
    return [str(SIM / "workload/workload"), JOB.format(gemm=gemm, extra=extra)]


def trials(folder, options):
    for _ in range(options.trials):
        for name, (change, target, metric) in CHANGES.items():
            both = shlex.join(command()), shlex.join(command(**change))
            verdict = judge("compare", f"--repeat={RUNS}", *both)
            yield Trial(("Three kernels", "compare", name), target, verdict, (metric,))
    old, new = folder / "old.json", folder / "new.json"
    for _ in range(options.trials):
        gpuprof("run", f"--repeat={RUNS}", "--json", old, "--", *command())
        for name, (change, target, metric) in CHANGES.items():
            gpuprof("run", f"--repeat={RUNS}", "--json", new, "--", *command(**change))
            yield Trial(("Three kernels", "check", name), target, check([old], [new]), (metric,))
