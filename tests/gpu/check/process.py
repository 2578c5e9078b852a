"""Runs one program at a time, so that whatever it does costs that program alone."""

import contextlib
import ctypes
import os
import resource
import shlex
import signal
import subprocess
import time
from collections import namedtuple

# A program that prints more is ended. Of what any program prints, the log keeps the two ends.
FLOOD_BYTES = 8 << 20
KEPT_END_BYTES = 64 << 10
GRACE_S = 2
PR_SET_PDEATHSIG = 1

# `problem` is None after an exit with status 0.
Ended = namedtuple("Ended", "pid problem output")


class OutOfTime(Exception):
    """The budget is spent, which is not the fault of the program that was running."""


def _in_child():
    # A group of its own, but no session, so that whoever ends the caller's session ends it too.
    os.setpgid(0, 0)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    # The core of a CUDA process takes long to write.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _ends_within(pid, seconds, give_up=lambda: False):
    """The process is not reaped, so its id, which is also its group's, cannot go to another."""
    until = time.monotonic() + seconds
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if time.monotonic() >= until or give_up():
            return False
        time.sleep(0.01)
    return True


def _signal_group(pid, number):
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, number)


def _end_group(process):
    _signal_group(process.pid, signal.SIGKILL)
    # One that is stuck inside the driver may not die, and is not worth the rest of the visit.
    if _ends_within(process.pid, GRACE_S):
        process.wait()


def _problem_of(status):
    if status < 0:
        names = {each.value: each.name for each in signal.Signals}
        return f"was killed by {names.get(-status, -status)}"
    return f"exited with status {status}" if status else None


def _take_output(log, start):
    """What the log has gained since `start`. The middle of a long text is cut from the log too."""
    end = log.seek(0, os.SEEK_END)
    log.seek(start)
    output = log.read(2 * KEPT_END_BYTES)
    if end - start > len(output):
        log.seek(end - KEPT_END_BYTES)
        output = output[:KEPT_END_BYTES] + b"\n[cut]\n" + log.read(KEPT_END_BYTES)
        log.truncate(start)
        log.write(output)
    return output.decode(errors="replace")


class Launcher:
    """Programs write straight to the log, so it is up to date even if this process is killed."""

    def __init__(self, log_path, budget_s):
        self.log_path = log_path
        self._deadline = time.monotonic() + budget_s

    def run(self, label, command, env, timeout_s):
        left_s = self._deadline - time.monotonic()
        if left_s <= 0:
            raise OutOfTime
        command = [str(word) for word in command]
        with open(self.log_path, "a+b", buffering=0) as log:
            log.write(os.fsencode(f"\n== {label}: {' '.join(map(shlex.quote, command))}\n"))
            start = log.tell()
            try:
                process = subprocess.Popen(
                    command,
                    env={name: str(value) for name, value in env.items()},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    preexec_fn=_in_child,
                )
            except OSError as error:
                return Ended(None, f"could not start ({error.strerror})", "")

            def floods():
                return os.fstat(log.fileno()).st_size - start > FLOOD_BYTES

            try:
                ended = _ends_within(process.pid, min(timeout_s, left_s), floods)
                flooded = floods()
                if not ended and not flooded:
                    # Python answers this with the stack of each thread.
                    _signal_group(process.pid, signal.SIGABRT)
                    _ends_within(process.pid, GRACE_S)
            finally:
                _end_group(process)
                output = _take_output(log, start)
        if ended:
            return Ended(process.pid, _problem_of(process.returncode), output)
        if flooded:
            return Ended(process.pid, f"printed more than {FLOOD_BYTES >> 20} MiB", output)
        if left_s < timeout_s:
            raise OutOfTime
        return Ended(process.pid, f"did not end within {timeout_s:g} s", output)


def explain(ended):
    """The problem, and the line that is most likely to say why."""
    lines = [line.strip() for line in ended.output.splitlines() if not line.startswith("says ")]
    lines = [line for line in lines if line]
    errors = [line for line in lines if "error" in line.lower()]
    # A compiler's first error causes its others. Python ends with the one that matters.
    compilers = [line for line in errors if " error: " in line]
    return ended.problem + "".join(
        f": {line[:300]}" for line in compilers[:1] or (errors or lines)[-1:]
    )
