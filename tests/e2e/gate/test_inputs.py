"""Every run of a series gets the same input, or the series is refused."""

import contextlib
import os
import random
import resource
import shlex
import socket
import subprocess
import zlib

import pytest

from harness import wait_until, workload

from .made_up import BAD_INPUT, REGRESSION, check

pytestmark = pytest.mark.native


def shell(script):
    return ["sh", "-c", script]


def measured(result):
    """The output of each measured run, where each printed one line."""
    lines = result.stdout.splitlines()
    runs = result.profile["runs"]
    return [line for line, each in zip(lines, runs, strict=True) if each["measured"]]


@contextlib.contextmanager
def pipe_with(data, is_socket=False, stays_open=False):
    ends = [end.detach() for end in socket.socketpair()] if is_socket else os.pipe()
    with open(ends[0], "rb", 0) as source, open(ends[1], "wb", 0) as writer:
        writer.write(data)
        if not stays_open:
            writer.close()
        yield source


@pytest.mark.parametrize("is_socket", [False, True])
def test_a_pipe_is_replayed_whatever_the_reset_reads(run, is_socket):
    with pipe_with(b"a\nb\n", is_socket) as source:
        flags = ["--warmup", "1", "--repeat", "2", "--reset", "cat"]
        assert run.job(["cat"], *flags, stdin=source).stdout == "a\nb\n" * 3


@pytest.mark.parametrize("is_socket", [False, True])
@pytest.mark.parametrize(("script", "rest"), [("echo a", b"a\nb\n"), ("read x; echo $x", b"b\n")])
def test_what_no_run_reads_is_left_in_a_pipe_that_never_ends(run, is_socket, script, rest):
    with pipe_with(b"a\nb\n", is_socket, stays_open=True) as source:
        assert run.job(shell(script), "--repeat", "2", stdin=source).stdout == "a\na\n"
        assert source.read(100) == rest


def test_runs_that_read_any_amounts_read_the_same_stream(run):
    draw = random.Random(15)
    data = draw.randbytes(1 << 20)
    (run.path / "data").write_bytes(data)
    sizes = [0, 65536, 65537, *(int(2 ** draw.uniform(0, 20)) for _ in range(5)), 2 << 20]
    draw.shuffle(sizes)
    (run.path / "sizes").write_text("".join(f"{size}\n" for size in sizes))
    script = "read n < sizes; sed -i 1d sizes; head -c $n > got$n"
    with subprocess.Popen(["cat", run.path / "data"], stdout=subprocess.PIPE) as producer:
        run.job(shell(script), "--warmup", len(sizes) - 1, stdin=producer.stdout)
    for size in sizes:
        assert zlib.crc32((run.path / f"got{size}").read_bytes()) == zlib.crc32(data[:size])


def test_a_run_that_waited_for_a_slow_writer_is_not_measured(run):
    job = run.job(shell("read x; : > asking; read y; echo $x$y"), "--repeat", "2", background=True)
    job.resume()
    wait_until((run.path / "asking").exists)
    subprocess.run(["sleep", "0.5"], check=True)
    result = job.finish(input="late\n")
    assert [each["measured"] for each in result.profile["runs"]] == [False, True, True]
    assert measured(result) == ["late", "late"]
    assert "run 1 waited up to" in result.stderr


def test_input_with_no_room_for_a_copy_reaches_one_run_whole(run):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    options = {"input": bytes(3 << 20), "preexec_fn": limit_files, "env": {"TMPDIR": run.path}}
    result = run.job(["wc", "-c"], "--repeat", "3", status=2, **options)
    assert result.stdout == f"{3 << 20}\n"
    assert "standard input cannot be replayed: TMPDIR has no room" in result.stderr
    assert result.profile["summary"]["stopped"] == "input"
    assert not list(run.path.glob("gpuprof*"))
    check(run, "--limit", "launches <= 1", result.profile_path, status=BAD_INPUT)


def test_the_input_outlasts_gpuprof(run):
    job = run.job(shell("echo up; cat; echo end"), "--repeat", "2", background=True).wait_for("up")
    job.kill().finish(status=-9, input="all of it\n")
    wait_until(lambda: job.stdout == "up\nall of it\nend\n")


def test_other_descriptors_are_replayed_but_not_a_jobserver(run):
    (run.path / "file").write_text("xy")
    tokens = os.pipe()
    os.write(tokens[1], b"12")
    with pipe_with(b"p") as source, open(run.path / "file", "rb", 0) as file:
        file.seek(1)
        script = f"cat /dev/fd/{source.fileno()} - <&{file.fileno()}; head -c1 <&{tokens[0]}"
        fds = [source.fileno(), file.fileno(), *tokens]
        assert run.job(["bash", "-c", script], "--repeat", "2", pass_fds=fds).stdout == "py1py2"
    for end in tokens:
        os.close(end)


def test_a_named_pipe_is_refused_unless_it_is_refilled_or_takes_output(run):
    os.mkfifo(run.path / "fifo")
    result = run.job(["dd", "if=fifo"], "--repeat", "2", status=2)
    assert "fifo is a named pipe" in result.stderr
    assert (
        run.job(["cat", "fifo"], "--repeat", "2", "--reset", "echo a > fifo &").stdout == "a\na\n"
    )
    with open(os.open(run.path / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as reader:
        run.job(shell("echo b > fifo"), "--repeat", "2")
        assert reader.read(100) == b"b\nb\n"


def test_a_single_run_has_the_pipe_itself(run):
    with pipe_with(b"") as source:
        result = run.job(["readlink", "/proc/self/fd/0"], "--repeat", "1", stdin=source)
        assert result.stdout == f"pipe:[{os.fstat(source.fileno()).st_ino}]\n"


def test_compare_gives_both_commands_the_input(run):
    program = shlex.join(map(str, workload("")[:-1]))
    old, new = (f'{program} "launch a; repeat $(wc -l) {{ launch a {n} }}"' for n in (1, 2))
    with pipe_with(b"a\nb\n") as source:
        result = run.gpuprof("compare", "--repeat=2", old, new, stdin=source, status=REGRESSION)
    assert "from 3 to 5" in result.stdout
