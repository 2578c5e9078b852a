"""Two ranks under the real torchrun, with DistributedDataParallel over gloo."""

import re
import signal
import time
from pathlib import Path

from harness import assert_matches_truth, losses, wait_until
from harness.frameworks import PROGRAMS, assert_brief, assert_exact, region, torchrun

STEPS = 8
RANKS = torchrun(2, "ranks.py", "--steps", STEPS)
GRADIENT_BYTES = 4 * (256 * 256 + 256 + 256 * 10 + 10)


def test_a_preload_gives_each_rank_a_profile_and_the_launcher_none(run):
    """Here the ranks share one GPU."""
    result = run.preloaded(RANKS)
    assert "stand-in" not in result.stderr
    ranks = []
    for profile in result.profiles:
        (process,) = profile["processes"]
        ranks.append((process["rank"], process["world_size"]))
        assert_matches_truth(profile, result.truth.of(process["pid"]))
        assert losses(profile) == []
        # gloo adds gradients up on the host.
        assert profile["copies"]["d2h"]["bytes"] >= STEPS * GRADIENT_BYTES
    assert sorted(ranks) == [(0, 2), (1, 2)]


def test_gpuprof_run_merges_the_ranks_and_tells_them_apart(run):
    """Here each has its own, and one is late."""
    result = run.job([*RANKS, "--late-rank", 1, "--late-ms", 100], env={"SIMCUDA_DEVICES": 2})
    profile = result.profile
    assert_exact(result)
    assert_brief(run, result)
    assert [(p["rank"], p["device"]) for p in profile["processes"]] == [(0, 0), (1, 1)]
    for process in profile["processes"]:
        expected = result.truth.of(process["pid"]).totals
        for key in ("launches", "syncs", "peak_bytes"):
            assert process[key] == expected[key] > 0
    assert [(world["size"], world["present"]) for world in profile["worlds"]] == [(2, 2)]
    assert region(profile, "step #")["calls"] == 2 * STEPS
    assert [p["step"]["visits"]["count"] for p in profile["processes"]] == [STEPS, STEPS]
    assert profile["worlds"][0]["late"]["label"] == "rank 1"
    lines = (PROGRAMS / "ranks.py").read_text().splitlines()
    # Gloo's threads end these gaps by turns, so that their samples may not settle the line.
    gaps = profile["processes"][0]["activity"]["gaps"]
    waits = [gap for gap in gaps if gap["count"] > 1 and not gap["to"]["python"]]
    during = max(waits, key=lambda gap: gap["idle_ns"])["during"]
    assert not during or lines[during["python"]["line"] - 1].strip() == "loss.backward()"


def stands_still(job):
    """Both ranks' main threads sleep, and go on sleeping."""
    pids = re.findall(r"last step of (\d+)", job.stdout)
    for _ in range(20):
        time.sleep(0.02)
        if any(") S " not in Path(f"/proc/{pid}/stat").read_text() for pid in pids):
            return False
    return True


def test_a_hung_job_shows_each_rank_at_its_line(run):
    """gpuprof is stopped until the ranks hang, so that their start may take any time."""
    stopping = ["sh", "-c", 'kill -STOP $PPID; exec "$@"', "sh"]
    job = run.job([*stopping, *RANKS, "--lost-rank", 1], "--timeout", "2s", background=True)
    job.wait_for("last step", 2)
    wait_until(lambda: stands_still(job), "the hang")
    result = job.kill(signal.SIGCONT).finish(status=124)
    lines = (PROGRAMS / "ranks.py").read_text().splitlines()
    waiting, lost = (p["python_stacks"][0]["frames"] for p in result.profile["processes"])
    assert lines[waiting[-1]["line"] - 1].strip() == "loss.backward()"
    assert lines[lost[-1]["line"] - 1].strip() == "queue.Queue().get()"
    assert [frame["own"] for frame in lost] == [False, False, True]
    assert result.profile["worlds"][0]["odd_label"] == "rank 1"
    report = result.stderr[result.stderr.index("gpuprof report") : result.stderr.index("--full")]
    assert "torch/autograd/graph.py" in report and f"ranks.py:{lost[-1]['line']}" in report
    assert report.count("\n") < 70
