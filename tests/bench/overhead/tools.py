"""The tools that are compared, each as a running worker that it is attached to.

When a worker ends, the tool's own record is checked against the calls that were made, so a tool
that saw nothing cannot look cheap.
"""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

BUILD = Path(os.environ.get("BUILD_DIR", "build")).resolve()
PROGRAMS = BUILD / "tests/bench/overhead"
LIBRARY = BUILD / "shim/libgpuprof.so"
# Not the caller's environment, in which a GPUPROF_ variable or a library path could be set.
ENVIRONMENT = {"PATH": os.environ["PATH"]}
CALLS = ["launches", "copies", "syncs", "events", "ranges", "allocs", "frees", "flocks", "updates"]


class Worker:
    def __init__(self, folder, launcher=(), **variables):
        self.folder = folder
        self.calls = None
        # Set by env, so that the launcher runs without them.
        settings = ["env", *(f"{k}={v}" for k, v in variables.items())] if variables else []
        self.process = subprocess.Popen(
            [*launcher, *settings, PROGRAMS / "worker"],
            cwd=folder,
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask_many(self, *question):
        print(*question, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise RuntimeError(f"{self.process.args} ended with {self.process.wait()}")
        return [float(word) for word in answer.split()]

    def ask(self, *question):
        return self.ask_many(*question)[0]

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        if not error:
            self.calls = dict(zip(CALLS, map(int, self.ask_many("calls")), strict=True))
        self.process.communicate()

    @property
    def wrapped_calls(self):
        """NVTX is in no library, so the other tools do not see its ranges."""
        return sum(self.calls.values()) - self.calls["ranges"]


def require_equal(tool, recorded, made):
    if recorded != made:
        raise RuntimeError(f"{tool} recorded {recorded}, but the calls made were {made}")


def bare(folder):
    return Worker(folder)


@contextmanager
def floor(folder):
    with Worker(folder, LD_PRELOAD=PROGRAMS / "libfloor.so", FLOOR_OUTPUT="calls") as worker:
        yield worker
    require_equal("the floor", int((folder / "calls").read_text()), worker.wrapped_calls)


def calls_named(profile, pattern):
    return sum(c["host"]["count"] for c in profile["calls"] if fnmatchcase(c["name"], pattern))


def recorded_calls(profile):
    phases = profile["sharing"]["phases"]
    return {
        **{name: profile["totals"][name] for name in ("launches", "syncs", "allocs", "frees")},
        "events": calls_named(profile, "cuEventRecord"),
        "updates": calls_named(profile, "cuGraphExec*NodeSetParams"),
        "ranges": sum(region["calls"] for region in profile["regions"]),
        "copies": profile["copies"]["h2d"]["count"],
        "flocks": phases["lock_acq"]["count"] + phases["lock_rel"]["count"],
    }


@contextmanager
def gpuprof(folder, **options):
    variables = {f"GPUPROF_{name}": value for name, value in options.items()}
    output = {"GPUPROF_FORMAT": "json", "GPUPROF_OUTPUT": "profile.json"}
    preload = {"LD_PRELOAD": LIBRARY, "NVTX_INJECTION64_PATH": LIBRARY}
    with Worker(folder, **preload, **output, **variables) as worker:
        yield worker
    if options.get("ENABLE") == 0 or not any(worker.calls.values()):
        return
    if "DIR" in options:
        command = [BUILD / "collector/cli/gpuprof", "report", "--format", "json", options["DIR"]]
        profile = subprocess.check_output(command, cwd=folder)
    else:
        profile = (folder / "profile.json").read_text()
    require_equal("gpuprof", recorded_calls(json.loads(profile)), worker.calls)


@contextmanager
def uftrace(folder):
    with Worker(folder, ["uftrace", "record", "--force", "--no-event"]) as worker:
        yield worker
    # A call is an entry and an exit, of 16 bytes each.
    traced = sum(file.stat().st_size for file in folder.glob("uftrace.data/*.dat")) // 32
    if traced < worker.wrapped_calls:
        require_equal("uftrace", traced, worker.calls)


@contextmanager
def lttng(folder):
    """A daemon of its own, and a ring buffer that is never written out: LTTng's cheapest mode."""
    # Root's daemon would be the whole machine's; anyone else's keeps to LTTNG_HOME.
    as_user = ["unshare", "--map-user=65534", "--map-group=65534"] if os.getuid() == 0 else []
    quiet = {"env": {**ENVIRONMENT, "LTTNG_HOME": str(folder)}, "stdout": subprocess.DEVNULL}

    def control(*arguments, **keywords):
        return subprocess.run([*as_user, "lttng", "--no-sessiond", *arguments], **quiet, **keywords)

    with subprocess.Popen([*as_user, "lttng-sessiond", "--no-kernel", "-q"], **quiet) as daemon:
        try:
            deadline = time.monotonic() + 30
            while control("create", "--snapshot", stderr=subprocess.DEVNULL).returncode != 0:
                if daemon.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("lttng-sessiond did not start; --tools can leave it out")
                time.sleep(0.05)
            control("enable-event", "--userspace", "overhead:*", check=True)
            control("start", check=True)
            variables = {"LTTNG_HOME": folder, "LTTNG_UST_REGISTER_TIMEOUT": 60_000}
            with Worker(
                folder, as_user, LD_PRELOAD=PROGRAMS / "liblttng.so", **variables
            ) as worker:
                yield worker
        finally:
            daemon.terminate()


TOOLS = {
    "bare": bare,
    "floor": floor,
    "gpuprof": gpuprof,
    "time=off": partial(gpuprof, DEVICE_TIME="off"),
    "time=all": partial(gpuprof, DEVICE_TIME="all"),
    # With no run id, the workers that only update graphs would leave no record to check.
    "dir": partial(gpuprof, DIR="records", RUN_ID="bench"),
    "trace": partial(gpuprof, TRACE=1),
    "disabled": partial(gpuprof, ENABLE=0),
    "uftrace": uftrace,
    "lttng": lttng,
}
BLIND_TO_RANGES = {"floor", "uftrace", "lttng"}


@contextmanager
def start(name):
    with tempfile.TemporaryDirectory(prefix="gpuprof-") as top, TOOLS[name](Path(top)) as worker:
        yield worker
