"""gpuprof top."""

import re
import signal

from harness import GPUPROF, wait_until, workload


def test_one_screen_shows_rates_memory_and_the_lock_queue(run, record):
    holder = run.bare(workload("lock gpu.lock; print held; hang"), background=True).wait_for("held")
    record(
        "alloc 64M; launch a; print up; repeat 100000 { launch a; sleep 5ms }", background=True
    ).wait_for("up")
    waiter = record("launch a; print up; lock gpu.lock", background=True).wait_for("up")

    def screen():
        text = run.gpuprof("top", "records", env={"COLUMNS": 120}).stdout
        return (
            "Lock queue (1 waiting)" in text and not re.search("; [-0] launches/s", text) and text
        )

    text = wait_until(screen)
    assert 0 < int(re.search(r"2 running, 0 ended; (\d+) launches/s", text)[1]) <= 210
    assert "64.0 MiB reserved" in text
    assert re.search(rf"gpu\.lock .*{waiter.pid} .*{holder.pid} ", text)
    assert "\x1b" not in text


def test_it_follows_a_job_and_gives_the_terminal_back(run, record, terminal):
    (run.path / "records").mkdir()
    top = terminal([GPUPROF, "top", "--interval", "50ms", "records"], lines=24)
    top.wait_for("no records yet")
    assert not top.echoes
    job = record("launch a 1234; pause; exit 3", background=True)
    top.wait_for("1 running", "outside CUDA", str(job.pid))
    job.finish(input="\n", status=3)
    top.wait_for("0 running, 1 ended", "exit 3")
    top.type("q")
    top.finish()
    assert top.echoes
    assert top.written.endswith(b"\x1b[?25h\x1b[?1049l")


def test_it_scrolls_and_fits_a_resized_terminal(record, terminal):
    record("fork 30 { launch a }; wait")
    top = terminal([GPUPROF, "top", "records"], lines=20)
    top.wait_for("Processes 1-", "of 30", "└", "q quits")
    top.type("\x1b[B")
    top.wait_for("Processes 2-")
    top.resize(50, 100)
    top.wait_for("Processes ─")
    top.process.kill(signal.SIGTERM)
    top.finish()
    assert top.echoes


def test_names_from_the_program_stay_text(run, record):
    record("launch a; push \\1b[2Jevil; print up; hang # \x1b[31m", background=True).wait_for("up")
    text = run.gpuprof("top", "records", env={"COLUMNS": 250}).stdout
    assert "[2Jevil" in text
    assert "\x1b" not in text


def test_a_missing_folder_is_an_error(run):
    assert "cannot read the folder absent" in run.gpuprof("top", "absent", status=2).stderr
