"""A real terminal, and record folders, for the tests of whole jobs."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import termios

import pyte
import pytest

from harness import program, wait_until, workload


class Terminal:
    """A program whose controlling terminal is a pseudo-terminal, and the screen that it draws."""

    def __init__(self, run, command, lines, columns, env):
        self.master, self.slave = pty.openpty()
        self.screen = pyte.Screen(columns, lines)
        self._stream = pyte.ByteStream(self.screen)
        self.written = b""
        self.resize(lines, columns)
        self.process = run.bare(
            command,
            background=True,
            env={"TERM": "xterm", "COLUMNS": None, **env},
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def resize(self, lines, columns):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def drain(self):
        while select.select([self.master], [], [], 0)[0]:
            data = os.read(self.master, 65536)
            self.written += data
            self._stream.feed(data)

    @property
    def text(self):
        self.drain()
        return "\n".join(line.rstrip() for line in self.screen.display)

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.slave)[3] & termios.ECHO)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def wait_for(self, *texts):
        """Gives the first screen that shows all of them."""

        def showing():
            ended = self.process.popen.poll() is not None
            screen = self.text
            found = all(text in screen for text in texts)
            assert found or not ended, f"it ended without showing {texts}:\n{screen}"
            return found and screen

        return wait_until(showing, repr(texts))

    def finish(self, status=0):
        def has_ended():
            ended = self.process.popen.poll() is not None
            self.drain()
            return ended

        wait_until(has_ended, "its end")
        assert self.process.popen.returncode == status, self.text

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        os.close(self.master)
        os.close(self.slave)


@pytest.fixture
def terminal(run):
    with contextlib.ExitStack() as stack:

        def start(command, lines=100, columns=80, env=None):
            started = Terminal(run, command, lines, columns, env or {})
            stack.callback(started.close)
            return started

        yield start


@pytest.fixture
def record(run):
    """Runs a workload that records into a folder, with no `gpuprof run` around it."""

    def start(script, folder="records", env=None, **options):
        env = {"GPUPROF_DIR": run.path / folder, **(env or {})}
        return run.preloaded(workload(script), json=False, env=env, **options)

    return start


@pytest.fixture
def block_in_sync(run, record):
    """Starts a workload, and returns once it is in a sync that never ends."""

    def start(script="launch stuck; sync", env=None):
        env = {"SIMCUDA_HANG": "stuck*", **(env or {})}
        process = record(script, env=env, background=True)
        wait_until(lambda: process.truth.select("wait"), "a wait")

        def calls():
            (own,) = run.report(*run.path.glob(f"records/*-{process.pid}-*.gpuprof"))["processes"]
            return [thread["call"] for thread in own["threads"]]

        wait_until(lambda: "cuCtxSynchronize" in calls(), "the sync")
        return process

    return start


@pytest.fixture
def isolated(run):
    """The start of a command that runs in namespaces of its own, if `trial` works in them."""

    def prefix(*flags, trial="true"):
        command = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *flags]
        if run.bare([*command, "sh", "-c", trial], status=None).returncode != 0:
            pytest.skip("this machine does not allow new namespaces")
        return command

    return prefix


@pytest.fixture
def shared_asan():
    """A program whose AddressSanitizer runtime is a shared library."""
    path = program("jobs/static").with_name("shared-asan")
    if not path.exists():
        pytest.skip("this compiler has no shared AddressSanitizer runtime")
    return path
