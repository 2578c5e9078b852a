"""The box-drawn report, as a terminal and a log file get it."""

import contextlib
import fcntl
import functools
import os
import pty
import re
import struct
import termios
import unicodedata

import pytest
from e2e.views import jobs

from harness import program, wait_until, workload

PHASES = ("lock_acq", "ledger_rd", "vram_qry", "ledger_wr", "lock_rel", "wait_poll")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def width(line):
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in line
    )


def boxes(report):
    """Each box by its title, as its lines."""
    found = re.finditer(r"^┌─ ([^(─\n]+?) [(─].*?┘$", report, re.M | re.S)
    return {match[1]: match[0].split("\n") for match in found}


def rows(report, title):
    lines = boxes(report)[title]
    head, _, *body = ([cell.strip() for cell in line.split("│")[1:-1]] for line in lines[1:-1])
    return [dict(zip(head, cells, strict=True)) for cells in body]


def assert_tidy(report, columns):
    assert boxes(report), report
    assert max(map(width, report.split("\n"))) <= columns, report
    for title, lines in boxes(report).items():
        if title != "GPU Sharing Profiler":
            assert len(set(map(width, lines))) == 1, "\n".join(lines)


def text(run, script, **options):
    return run.preloaded(workload(script), json=False, **options).stderr


def test_the_phase_table_is_that_of_the_profile_in_its_fixed_form(run):
    result = run.job(jobs.training(workers=2, steps=2))
    sharing = result.profile["sharing"]
    us = {name: sharing["phases"][name]["total_ns"] // 1000 for name in PHASES}
    total = sum(us.values())
    expected = f"\n┌─ GPU Sharing Profiler ({sharing['ops']} ops, total {total / 1000:.1f} ms) ─┐\n"
    expected += "│      phase │  count │ total_ms │    pct │\n"
    expected += "│ ---------- │ ------ │ -------- │ ------ │\n"
    for name in PHASES:
        count, share = sharing["phases"][name]["count"], us[name] / total * 100
        expected += f"│ {name:>10} │ {count:6} │ {us[name] / 1000:8.2f} │ {share:5.1f}% │\n"
    assert expected + "└────────────┴────────┴──────────┴────────┘\n" in result.stderr


def test_with_no_ops_a_line_stands_in_its_place(run):
    report = text(run, "launch k; sync")
    assert "\n[GpuProfiler] No operations recorded.\n" in report
    assert "the driver is simulated" in report


def test_a_driver_that_does_not_say_so_is_not_called_simulated(run):
    report = text(run, "launch k; sync", env={"SIMCUDA_NAME": "Model X"})
    assert "Model X" in report
    assert "simulated" not in report.lower()


@pytest.mark.parametrize("script", ["sleep 1ms", "lock cache.lock; unlock"])
def test_a_process_with_nothing_to_say_is_silent(run, script):
    assert text(run, script) == ""


def test_kernels_go_by_time_and_the_rest_is_summed(run):
    script = "; ".join(f"kernel k{n} {n}00us; launch k{n} 3" for n in range(1, 41)) + "; sync"
    report = text(run, script, env={"SIMCUDA_CLOCK": "instant", "GPUPROF_DEVICE_TIME": "all"})
    *shown, rest = rows(report, "Kernels")
    assert [row["kernel"] for row in shown] == [f"k{n}" for n in range(40, 25, -1)]
    assert shown[0]["device"] == "12.0 ms"
    assert (rest["kernel"], rest["launches"], rest["device"]) == (
        "25 more kernels",
        "75",
        "97.5 ms",
    )
    assert "~" not in report


@pytest.mark.parametrize(("columns", "box"), [(None, "continued"), (160, "Kernels")])
def test_host_percentiles_are_shown_at_any_width(run, columns, box):
    script = f"repeat 20 {{ launch {jobs.GEMM}; launch k%i }}; sync"
    saved = run.job(workload(script), env={"SIMCUDA_CLOCK": "instant"}).profile_path
    report = jobs.export(run, saved, "text", env={"COLUMNS": columns} | jobs.FULL)
    shown = rows(report, box)
    assert len(shown) == 21
    for row in shown:
        assert all(row[f"host {figure}"].endswith("s") for figure in ("min", "p50", "p99", "max"))


def test_an_estimate_is_marked_and_unmeasured_time_is_left_out(run):
    script = f"kernel {jobs.GEMM} 10us; launch {jobs.GEMM} 5000; sync"
    report = text(run, script, env={"SIMCUDA_CLOCK": "instant"})
    (row,) = rows(report, "Kernels")
    assert row["kernel"] == "gemm<float> (128x64)"
    assert row["device"].startswith("~")
    report = text(run, script, env={"SIMCUDA_CLOCK": "instant", "GPUPROF_DEVICE_TIME": "off"})
    assert "device" not in rows(report, "Kernels")[0]
    assert "No device time was measured" in report
    assert "busy time was not measured: GPUPROF_DEVICE_TIME is off." in report


@pytest.mark.native
def test_it_opens_with_the_busy_share_of_the_drivers_log(run):
    script = "kernel k 10ms; repeat 8 { launch k; sync; sleep 30ms; h2d 1M pinned async }; sync"
    result = run.job(workload(script))
    truth = result.truth.activity(0)
    share = re.search(r"^The GPU was busy for (\d+)% \(±\d+\) of ", result.stderr, re.M)
    assert share.start() < result.stderr.index("┌")
    assert int(share[1]) == pytest.approx(100 * truth.busy_ns / truth.span_ns, abs=10)
    gap = rows(result.stderr, "Idle gaps")[0]
    assert (gap["cause"], gap["to"], gap["count"]) == ("host away", "upload", "8")


def test_ranks_stand_side_by_side_with_their_gpus_numbers_on_the_host(run):
    for rank, gpu in enumerate((2, 0)):
        variables = {"GPUPROF_DIR": run.path / "records", "RANK": rank, "WORLD_SIZE": 2}
        variables |= {"SIMCUDA_DEVICES": 3, "CUDA_VISIBLE_DEVICES": gpu}
        run.preloaded(workload("kernel k 1ms; launch k 3; sync"), env=variables)
    report = jobs.export(run, run.path / "records", "text")
    assert "On average, the 2 GPUs were busy for " in report
    shown = [(row["process"], row["gpu"]) for row in rows(report, "Busy and idle")]
    assert shown == [("rank 0", "2"), ("rank 1", "0")]


def test_every_table_tells_the_job(run):
    report = run.job(jobs.training(workers=2, steps=2), "--full").stderr
    copies = rows(report, "Copies")[0]
    assert (copies["direction"], copies["count"], copies["bytes"], copies["pageable"]) == (
        "host to device",
        "6",
        "48.0 MiB",
        "6",
    )
    assert rows(report, "Graphs")[0]["launches"] == "4"
    assert rows(report, "GPU locks")[0]["holds"] == "4"
    assert [row["end"] for row in rows(report, "Processes")] == ["exit 0"] * 2
    assert "reserved from the driver" in boxes(report)["Memory"][0]
    assert rows(report, "Memory")[0]["peak"].startswith("≤")
    assert "sum of per-process peaks" in report
    assert rows(report, "continued")[0]["copies"] == "6"
    tree = [line.split("│")[1].rstrip() for line in boxes(report)["Regions"][3:-1]]
    assert {" train", "   step", "     forward", "     backward", "   load"} == set(tree)
    assert {row["call"] for row in rows(report, "Call sites")} >= {"sync", "pageable copy", "alloc"}


def test_out_of_memory_sets_own_memory_against_the_others(run):
    driver = {"SIMCUDA_VRAM": 8 << 30, "SIMCUDA_OTHER_BYTES": 5 << 30}
    report = text(run, "push model; alloc 2G; pop; try alloc 4G", env=driver)
    (row,) = rows(report, "Whose memory")
    assert [row[key] for key in ("at", "asked", "own", "others", "free")] == [
        "out of memory",
        *("4.00 GiB", "2.00 GiB", "5.00 GiB", "1.00 GiB"),
    ]
    assert rows(report, "Live when out of memory")[0]["region"] == "model"
    assert rows(report, "Failed calls")[0]["error"] == "CUDA_ERROR_OUT_OF_MEMORY"


def test_a_killed_process_shows_its_call_and_its_queue(run):
    settings = {"GPUPROF_DIR": run.path / "records", "SIMCUDA_HANG": "all_reduce"}
    script = "launch warm; sync; push step; launch all_reduce 2; stream-sync"
    process = run.preloaded(workload(script), env=settings, background=True)
    wait_until(lambda: any("Stream" in str(line) for line in process.truth.select("wait")))
    process.kill().finish(status=-9)
    report = jobs.export(run, run.path / "records", "text")
    (thread,) = rows(report, "Unfinished")
    assert (thread["last seen"], thread["region"]) == ("in cuStreamSynchronize", "step")
    assert [(r["kernel"], r["launches"]) for r in rows(report, "Queued")] == [("all_reduce", "2")]
    assert_tidy(report, 80)


def test_the_odd_rank_and_the_missing_one_are_named_first(run):
    for rank in range(4):
        variables = {"GPUPROF_DIR": run.path / "records", "RANK": rank, "WORLD_SIZE": 5}
        ending = 3 if rank == 2 else 0
        run.preloaded(workload(f"launch k 10; exit {ending}"), env=variables, status=ending)
    report = jobs.export(run, run.path / "records", "text")
    heading = " ".join(report.split("[GpuProfiler]")[0].split())
    assert "Odd one out: rank 2 (" in heading
    assert "no record of rank 4, out of 5" in heading
    assert_tidy(report, 80)


def test_other_locks_come_with_a_hint_that_works(run):
    script = "lock slot.lock; launch k; unlock"
    report = text(run, script)
    assert rows(report, "Other locks")[0]["lock"].endswith("slot.lock")
    pattern = re.search(r"GPUPROF_LOCKS='(.*)'", report)[1].replace("NAME", "slot.lock")
    assert rows(text(run, script, env={"GPUPROF_LOCKS": pattern}), "GPU locks")[0]["holds"] == "1"


def test_what_the_api_records_is_shown(run):
    report = run.preloaded(program("views/annotated"), json=False).stderr
    totals = {row["region"]: row["total"] for row in rows(report, "Regions")}
    assert set(totals) == {"serve", "upload", "download", "halfway"}
    assert totals["halfway"] == "mark"
    counters = {row["counter"]: row["value"] for row in rows(report, "Counters")}
    assert counters == {"tokens": "12,345", "metadata_upload_bytes": "3.00 MiB"}
    assert rows(report, "Host memory")[0]["peak"] == "2.00 KiB"


def test_a_large_tree_keeps_its_longest_regions_and_their_parents(run):
    crowd = "; ".join(f"push {a}{b}; pop" for a in "abcdefgh" for b in "abcdefgh")
    report = text(run, f"{crowd}; push outer; push inner; sleep 100ms; pop; pop")
    names = [row["region"] for row in rows(report, "Regions")]
    assert names[names.index("outer") + 1] == "inner"
    assert (len(names), names[-1]) == (31, "36 more regions")


def test_a_window_that_never_opened_is_said(run):
    report = text(run, "launch k; sync", env={"GPUPROF_WINDOW": "profiler"})
    assert 'Window: "profiler" never opened' in report


def test_a_window_that_the_program_stops_is_said(run):
    report = run.preloaded([program("annotations/api"), "window"], json=False).stderr
    assert "Window: gpuprof_window_stop left a part of the run out (2 openings" in report


def test_a_wait_for_room_is_told_from_a_wait_for_the_lock(run):
    (run.path / "gpu-ledger.json").write_text("{}")
    look = "lock gpu-ledger.json; read gpu-ledger.json"
    report = text(run, f"{look}; unlock; sleep 20ms; {look}; write gpu-ledger.json; unlock")
    assert rows(report, "GPU locks")[0]["waits"] == "0"
    assert "Who waited for whom (room in gpu-ledger.json)" in report


def test_a_full_gpu_shows_who_had_its_memory(run):
    pids = jobs.crowded(run)
    report = jobs.export(run, "records", "text")
    assert [(r["pid"], r["memory"]) for r in rows(report, "Who had the memory")[:2]] == [
        (str(pids["train"]), "10.0 GiB"),
        (str(pids["serve"]), "5.00 GiB"),
    ]
    waits = rows(report, "Who waited for whom")
    assert {row["waiter"] for row in waits} == {f"poller {pids['poller']}"}
    assert {row["pid"] for row in waits} >= {str(pids["train"]), str(pids["serve"])}
    assert_tidy(report, 80)


def test_a_stalled_waiter_shows_its_lock_and_the_holder(run):
    script = "fork 2 { lock gpu.lock; launch k; hang }; wait"
    result = run.job(workload(script), "--stall", "2s", status=124)
    (wait,) = rows(result.stderr, "Unfinished waits")
    (holder,) = (each for each in result.profile["processes"] if each["launches"])
    assert (wait["wants"], wait["state"]) == ("gpu.lock", "waiting")
    assert wait["last holder"] == f"workload {holder['pid']}"
    assert rows(result.stderr, "Who waited for whom")[0]["pid"] == str(holder["pid"])
    assert "Stopped: the job stalled" in result.stderr
    assert_tidy(result.stderr, 80)


@pytest.mark.native
def test_a_shell_whose_child_took_its_lock_says_so(run):
    report = run.preloaded(["bash", "-c", "exec 9>gpu.lock; flock 9; true"], json=False).stderr
    assert "Another program took the lock" in report
    assert "gpuprof_finish_op" not in report


def test_runs_have_a_row_each(run):
    report = run.job(workload("launch k 7"), "--repeat", 3).stderr
    assert [row["launches"] for row in rows(report, "Runs")] == ["7"] * 3
    assert report.count("shown above") == 1


def test_the_sampler_has_its_table(run):
    report = run.job(workload("push wait; sleep 300ms; pop"), "--sample-hz", 500).stderr
    assert rows(report, "Sampler")[0]["region"] == "wait"


@pytest.mark.parametrize("detail", [None, jobs.FULL], ids=["brief", "full"])
def test_a_saved_profile_gives_the_same_report(run, detail):
    result = run.job(jobs.training(workers=2, steps=2), env=detail)
    assert jobs.export(run, result.profile_path, "text", env=detail) == result.stderr
    assert {"Kernels", "GPU Sharing Profiler"} <= boxes(result.stderr).keys()


@pytest.mark.parametrize("columns", [None, 72, 132])
@pytest.mark.bulk
def test_it_fits_and_its_borders_line_up(run, columns):
    for command in (jobs.training(workers=2, steps=2), jobs.hostile(run.path)):
        saved = run.job(command).profile_path
        assert_tidy(jobs.export(run, saved, "text", env={"COLUMNS": columns}), columns or 80)
        report = jobs.export(run, saved, "text", env={"COLUMNS": columns} | jobs.FULL)
        assert len(boxes(report)) >= 7
        assert_tidy(report, columns or 80)


def test_hostile_names_stay_text(run):
    saved = run.job(jobs.hostile(run.path), "--dir", "records")
    report = jobs.export(run, run.path / "records", "text", env={"COLUMNS": 300} | jobs.FULL)
    assert {row["kernel"] for row in rows(report, "Kernels")} == {
        f"K{name}" for name in jobs.SHOWN.values()
    }
    for each in (report, saved.stderr):
        assert {c for c in each if unicodedata.category(c)[0] == "C"} == {"\n"}


def on_a_terminal(start, **variables):
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 100, 0, 0))
    variables = {"TERM": "xterm", "COLUMNS": None} | variables
    process = start(stderr=terminal, env=variables, background=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(reader, 65536):
            shown += chunk
    os.close(reader)
    process.finish()
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("way", ["preloaded", "job"])
def test_colour_is_for_terminals_that_want_it(run, way):
    command = workload(f"lock gpu.lock; launch {'wide' * 12}; sync; unlock")
    start = functools.partial(getattr(run, way), command)
    if way == "preloaded":
        start = functools.partial(start, json=False)
    coloured = on_a_terminal(start)
    assert COLOUR.search(coloured)
    assert "\x1b" not in coloured[coloured.index("\n┌─ GPU Sharing") :].split("┘")[0]
    plain = COLOUR.sub("", coloured)
    assert_tidy(plain, 100)
    assert width(boxes(plain)["Kernels"][0]) > 80
    for report in (
        on_a_terminal(start, NO_COLOR="1"),
        on_a_terminal(start, TERM="dumb"),
        start(env={"TERM": "xterm"}).stderr,
    ):
        assert "\x1b" not in report and "Kernels" in boxes(report)
