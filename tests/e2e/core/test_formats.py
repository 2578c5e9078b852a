"""What any release has stored opens, whole. The samples in tests/formats are never changed."""

import json
import shutil

import pytest

from harness import ROOT, losses, workload

SAMPLES = sorted(ROOT.glob("tests/formats/version-*"))
every_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)

# Judgements, which are made anew from the facts and may improve.
REMADE = {"version", "advice"}


def lost(stored, now, path=""):
    """The paths at which `now` lacks something of `stored`. It may have more keys."""
    if isinstance(stored, dict) and isinstance(now, dict):
        keys = stored.keys() - (set() if path else REMADE)
        return [at for key in keys for at in lost(stored[key], now.get(key, ...), f"{path}/{key}")]
    if isinstance(stored, list) and isinstance(now, list) and len(stored) == len(now):
        return [at for i, item in enumerate(stored) for at in lost(item, now[i], f"{path}/{i}")]
    return [] if stored == now else [path]


def test_a_loss_is_noticed():
    stored = {"a": [{"b": 1, "c": None}], "d": [1]}
    assert lost(stored, {"a": [{"b": 1, "c": None, "new": 2}], "d": [1]}) == []
    assert sorted(lost(stored, {"a": [{"b": 2}], "d": []})) == ["/a/0/b", "/a/0/c", "/d"]


@every_sample
def test_records_give_the_profile_that_they_gave(run, sample):
    stored = json.loads((sample / "profile.json").read_text())
    assert stored["totals"]["launches"] == 22
    # The outer frames are in libc, and are named from this machine's copy of it.
    for site in stored["call_sites"]:
        del site["callers"]
    # A record holds a uid, which is named only on the kernel that made the record.
    for process in stored["processes"]:
        del process["user"]
    assert lost(stored, run.report(shutil.copytree(sample / "records", run.path / "r"))) == []


@every_sample
@pytest.mark.parametrize("name", ["profile.json", "series.json"])
def test_a_profile_is_read_whole(run, sample, name):
    assert lost(json.loads((sample / name).read_text()), run.report(sample / name)) == []


@every_sample
def test_a_baseline_still_gates(run, sample):
    series = sample / "series.json"
    run.gpuprof("check", "--limit", "launches <= 4", series)
    run.gpuprof("check", "--limit", "launches <= 3", series, status=1)


@pytest.mark.parametrize("name", ["version-1/records", "version-1/profile.json", "folded-1"])
def test_what_was_stored_without_activity_has_none(run, name):
    shutil.copytree(ROOT / "tests/formats", run.path / "formats")
    profile = run.report(run.path / "formats" / name)
    assert all(holder["activity"] is None for holder in [profile, *profile["processes"]])
    assert not any("idle" in missed["what"] for missed in profile["missed"])


def test_a_first_records_last_wait_for_room_is_whole(run):
    """0.1.0 recorded this: four looks at a ledger, 100 ms apart, and then exit 1."""
    sharing = run.report(shutil.copytree(ROOT / "tests/formats/waiter-1", run.path / "r"))[
        "sharing"
    ]
    (op,), (wait,) = sharing["unfinished"], sharing["waits"]
    assert (op["waiting_for"], op["tries"], wait["resource"]) == ("room", 4, "room")
    assert wait["total_ns"] == op["total_ns"] >= 300_000_000


def test_the_versions_that_are_written_have_a_sample(run):
    def record_version(folder):
        return next(folder.glob("*.gpuprof")).read_bytes()[8:12]

    profile = run.job(workload("launch step"), "--dir", "records").profile
    newest = max(SAMPLES, key=lambda path: int(path.name.removeprefix("version-")))
    assert profile["version"] == json.loads((newest / "profile.json").read_text())["version"]
    assert record_version(run.path / "records") == record_version(newest / "records")


def test_the_folded_file_of_a_killed_gpuprof_run_opens(run):
    profile = run.report(shutil.copytree(ROOT / "tests/formats/folded-1", run.path / "left"))
    assert (len(profile["processes"]), profile["totals"]["launches"]) == (17, 34)
    assert [(region["path"], region["calls"]) for region in profile["regions"]] == [(["step"], 17)]
    assert profile["sharing"]["locks"][0]["holds"]["count"] == 17 and not losses(profile)
