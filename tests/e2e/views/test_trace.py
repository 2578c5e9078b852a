"""GPUPROF_TRACE: the ring of latest events, and the history of memory."""

import collections
import json
import struct

from e2e.views import jobs

from harness import missed, wait_until, workload

RING_EVENTS = 8192
TRACE = {"GPUPROF_TRACE": "1", "SIMCUDA_CLOCK": "instant"}
HOST_ONLY = TRACE | {"GPUPROF_DEVICE_TIME": "off"}


def named(trace, kind):
    return [trace["names"][event["name"]] for event in trace["events"] if event["kind"] == kind]


def test_there_is_no_trace_unless_asked_for(run):
    profile = run.preloaded(workload("alloc 1M; launch k; sync")).profile
    assert profile["traces"] == []
    assert profile["memory_history"][0]["points"][-1]["live_bytes"] == 1 << 20


def test_events_equal_the_log_of_the_driver_in_order(run):
    script = "repeat 20 { push step; h2d 1K; launch k%i 2; sync; pop }"
    result = run.preloaded(workload(script), env=TRACE)
    (trace,) = result.profile["traces"]
    assert named(trace, "launch") == [f"k{n}" for n in range(20) for _ in range(2)]
    assert len(named(trace, "sync")) == result.truth.totals["syncs"]
    assert named(trace, "region") == ["step"] * 20
    copied = sum(event["bytes"] for event in trace["events"] if event["kind"] == "copy")
    assert copied == result.truth.copies["h2d"]["bytes"]
    kinds = ("launch", "copy", "sync")
    logged = [event.what for event in result.truth.events if event.what in kinds]
    assert [event["kind"] for event in trace["events"] if event["kind"] in kinds] == logged
    assert trace["lost_events"] == 0


def test_a_full_ring_keeps_the_latest_and_counts_the_rest(run):
    few, many = (
        run.preloaded(
            workload(f"launch early; launch late; launch early {n}; launch late 5"), env=HOST_ONLY
        )
        for n in (100, 20_100)
    )
    (trace,) = many.profile["traces"]
    assert len(trace["events"]) == RING_EVENTS
    assert named(trace, "launch")[-6:] == ["early"] + ["late"] * 5
    assert trace["lost_events"] + RING_EVENTS == len(few.profile["traces"][0]["events"]) + 20_000
    assert missed(many.profile, "trace events") == trace["lost_events"]


def test_threads_and_forked_children_keep_their_own_events(run):
    script = "fork 2 { threads 3 { launch k 50 } }; wait; launch parent"
    traces = run.job(workload(script), "--trace").profile["traces"]
    per_thread = collections.Counter(
        event["tid"] for trace in traces for event in trace["events"] if event["kind"] == "launch"
    )
    assert sorted(per_thread.values()) == [1] + [50] * 6


def test_it_is_a_flight_recorder_after_sigkill(run):
    settings = TRACE | {"GPUPROF_DIR": run.path / "records", "SIMCUDA_HANG": "stuck"}
    script = "push train; push step; launch k 5000; launch stuck; sync"
    process = run.preloaded(workload(script), env=settings, background=True)
    wait_until(lambda: process.truth.select("wait"))
    process.kill().finish(status=-9)
    events = json.loads(jobs.export(run, run.path / "records", "perfetto"))["traceEvents"]
    assert sum(event.get("cat") == "launch" for event in events) == 5001
    open_ones = [event["name"] for event in events if event.get("args", {}).get("unfinished")]
    assert open_ones[:2] == ["train", "step"]
    assert open_ones[2].startswith("cuCtxSynchronize")


def test_a_ring_that_is_read_while_it_turns_gives_whole_events(run):
    settings = HOST_ONLY | {"GPUPROF_DIR": run.path / "records", "SIMCUDA_LOG": None}
    turn = "{ h2d 2K pinned async; launch k }"
    script = f"repeat {RING_EVENTS} {turn}; print ready; repeat 1000000000 {turn}"
    process = run.preloaded(workload(script), env=settings, background=True).wait_for("ready")
    whole = {("copy", "cuMemcpyHtoDAsync", 2048), ("launch", "k", None)}
    written = [2 * RING_EVENTS]

    def has_turned_and_gives_events():
        """A reader that is held up for a whole turn loses every event, and must count them."""
        (trace,) = run.report(run.path / "records")["traces"]
        events = [event for event in trace["events"] if not event["unfinished"]]
        seen = {(each["kind"], trace["names"][each["name"]], each["bytes"]) for each in events}
        assert seen <= whole
        written.append(len(events) + trace["lost_events"])
        assert written[-1] >= written[-2]
        return written[-1] > written[-2] and seen == whole

    for _ in range(3):
        wait_until(has_turned_and_gives_events, "events from a ring that turns")
    process.kill().finish(status=-9)


def test_an_event_that_is_newer_than_the_names_is_counted_as_lost(run):
    settings = TRACE | {"GPUPROF_DIR": run.path / "records"}
    run.preloaded(workload("launch known 2; push unread; pop"), env=settings)
    (path,) = (run.path / "records").glob("*.gpuprof")
    record = bytearray(path.read_bytes())
    # The name's entry as a reader sees it just before it is published: with no type yet.
    type_at = record.index(struct.pack("=I", len("unread")) + b"unread\0") - 8
    record[type_at : type_at + 2] = bytes(2)
    path.write_bytes(record)
    (trace,) = run.report(run.path / "records")["traces"]
    assert (named(trace, "launch"), named(trace, "region")) == (["known"] * 2, [])
    assert trace["lost_events"] == 1


def test_the_history_of_memory_is_bounded_and_keeps_a_brief_peak(run):
    script = "alloc 1M; alloc 1G; free; repeat 400 { alloc 1K; sleep 200us }"
    result = run.preloaded(workload(script))
    (history,) = result.profile["memory_history"]
    assert len(history["points"]) <= 128
    assert max(p["peak_bytes"] for p in history["points"]) == result.truth.totals["peak_bytes"]
    assert history["points"][-1]["live_bytes"] == result.truth.totals["live_bytes"]
