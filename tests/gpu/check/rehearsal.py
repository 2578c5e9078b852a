"""The simulated driver in a GPU's place, with its log as the witness."""

import sys

from .build import ROOT
from .machine import Machine
from .results import ABSENT, Stop

sys.path.append(str(ROOT / "tests"))

from harness import LIBRARY, Truth, frameworks

# They have NVIDIA's runtime built in, which needs undocumented parts of the driver.
NEED_A_GPU = {"jax", "cupy"}


def _busy_lines(truth):
    for device in {launch.device for launch in truth.select("launch")}:
        for start, end in truth.busy_stretches(device):
            # Work that was still queued at exit never ran.
            if start < end:
                yield f"busy {start} {end} 0 {device}"


def account_of(truth, with_timeline=False):
    """The log of one process, in the lines of account.py. Only `busy` lines have true instants."""
    lines, replayed = list(_busy_lines(truth)) if with_timeline else [], []
    for event in truth.events:
        if event.what == "launch" and event.how == "direct":
            lines.append(f"kernel 1 {1 + event.ns} 0 0 {event.kernel}")
        elif event.what == "launch" and event.how == "replayed":
            replayed.append(event.kernel)
        # A graph's line follows those of its work.
        elif event.what == "graph":
            replay = len(lines) + 1
            lines += ["graph", *(f"kernel 1 {1 + event.ns} {replay} 0 {name}" for name in replayed)]
            replayed = []
        elif event.what in ("copy", "memset"):
            lines.append(f"{event.what} 1 1 0 {event.bytes} {getattr(event, 'direction', '-')}")
        elif event.what == "sync":
            lines.append("sync")
        # The log names no block, so its size stands for it.
        elif event.what == "alloc":
            lines.append(f"alloc {event.bytes} {event.bytes}")
        elif event.what == "free" and event.by == "program":
            lines.append(f"free {event.bytes}")
    return "\n".join([*lines, "end\n"])


class Rehearsal(Machine):
    simulated = True
    witness_name = "driver's log"
    folder_name = "gpu-check-rehearsal"

    def default_python(self):
        return frameworks.PYTHON if frameworks.PYTHON.exists() else super().default_python()

    def nvcc_flags(self):
        # Only a shared runtime can be replaced by its stand-in.
        return ["-cudart=shared"]

    def variables(self):
        return super().variables() | frameworks.variables(self.folder / "caches")

    def witness_variables(self, folder):
        return {"SIMCUDA_LOG": folder}

    def read_account(self, folder, pid, env):
        # On the other clocks, events cannot see idle time.
        return account_of(Truth.read(folder).of(pid), env.get("SIMCUDA_CLOCK", "real") == "real")

    def library(self):
        return self.options.library or LIBRARY

    def command(self, program):
        for framework in NEED_A_GPU.intersection(program.frameworks):
            raise Stop(ABSENT, f"{framework} does not run on the simulated driver")
        return super().command(program)
