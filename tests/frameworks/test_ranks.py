"""Two ranks under the real torchrun, with DistributedDataParallel over gloo."""

from harness import assert_matches_truth, losses
from harness.frameworks import assert_exact, region, torchrun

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
    assert [(p["rank"], p["device"]) for p in profile["processes"]] == [(0, 0), (1, 1)]
    for process in profile["processes"]:
        expected = result.truth.of(process["pid"]).totals
        for key in ("launches", "syncs", "peak_bytes"):
            assert process[key] == expected[key] > 0
    assert [(world["size"], world["present"]) for world in profile["worlds"]] == [(2, 2)]
    assert region(profile, "step #")["calls"] == 2 * STEPS
    assert [p["step"]["visits"]["count"] for p in profile["processes"]] == [STEPS, STEPS]
    assert profile["worlds"][0]["late"]["label"] == "rank 1"
