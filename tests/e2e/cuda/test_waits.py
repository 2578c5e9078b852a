"""Syncs, spins, and the kernels that no wait has confirmed."""

import pytest

from harness import wait_until, workload


def queued(run, command):
    result = run.job(command, env={"SIMCUDA_CLOCK": "instant"}, status=137)
    (process,) = result.profile["processes"]
    return {entry["name"]: entry["launches"] for entry in process["queued"]}


@pytest.mark.parametrize(
    ("which", "expected"),
    [
        ("one-stream", {"pending": 30, "later": 500}),
        ("both-streams", {"pending": 2}),
        ("event", {"later": 30}),
        ("copy", {"later": 3}),
        ("other-thread", {"later": 1}),
    ],
)
def test_a_wait_confirms_only_what_it_waited_for(run, scene, which, expected):
    assert queued(run, scene("waits", which)) == expected


def test_a_stream_that_is_never_drained_keeps_a_short_backlog(run, scene):
    assert 10 <= queued(run, scene("waits", "pipeline"))["stage"] <= 20


def test_the_backlog_starts_again_after_each_sync(run):
    script = (
        "stream; capture { launch b }; repeat 5 { launch a 1000; sync };"
        "launch a 70; replay 2; kill 9"
    )
    assert queued(run, workload(script)) == {"a": 70, "graph 0": 2}


def test_syncs_after_exactly_one_launch(checked):
    script = (
        "repeat 30 { launch a; sync }; sync; launch a 2; sync; launch a; h2d 1K async; stream-sync"
    )
    syncs = checked(script).profile["syncs"]
    assert (syncs["host"]["count"], syncs["after_one_launch"]) == (33, 31)


def test_a_spin_is_one_wait_and_no_sync_or_error(run):
    folder = run.path / "records"
    env = {"GPUPROF_DIR": folder, "SIMCUDA_HANG": "stuck", "SIMCUDA_LOG": None}
    process = run.preloaded(workload("launch stuck 3; print go; spin"), env=env, background=True)
    process.wait_for("go")

    def spinning():
        profile = run.report(folder)
        threads = profile["processes"][0]["threads"]
        return profile if threads and threads[0]["activity"] == "query_spin" else None

    profile = wait_until(spinning)
    assert profile["processes"][0]["threads"][0]["call"] == "cuStreamQuery"
    assert (profile["totals"]["syncs"], profile["totals"]["errors"]) == (0, 0)


def test_a_finished_spin_is_timed_from_its_first_query_to_its_last(checked):
    result = checked("kernel a 200ms; launch a; spin; spin", SIMCUDA_CLOCK="real")
    spins = result.profile["syncs"]["spins"]
    # A machine so busy that the kernel ends before the first query has no spin to show.
    assert spins["count"] == (result.truth.calls["cuStreamQuery"] > 2)
    (queries,) = [call for call in result.profile["calls"] if call["name"] == "cuStreamQuery"]
    assert queries["host"]["count"] == result.truth.calls["cuStreamQuery"]
    assert spins["total_ns"] <= result.profile["wall_ns"]
    assert (spins["total_ns"] > 0) == (spins["count"] == 1)
