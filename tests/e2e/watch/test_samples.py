"""The database of any release is read whole, and a service goes on with it."""

import json
import os
import shutil

import pytest

from harness import ROOT
from harness.watching import Watched, assert_same_usage

SAMPLES = sorted(ROOT.glob("tests/formats/usage-*"))
every_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)


def assert_reads_as(run, folder, answer):
    stored = json.loads(answer.read_text())["rows"]
    result = run.gpuprof("usage", "--by", "user,program,gpu", "--format", "json", folder.path)
    rows = json.loads(result.stdout)["rows"]
    assert len(rows) == len(stored) == 5
    assert [{key: row[key] for key in old} for row, old in zip(rows, stored)] == stored


@every_sample
def test_a_database_gives_the_usage_that_it_gave(run, folder, sample):
    shutil.copyfile(sample / "records/usage.db", folder.database)
    folder.database.chmod(0o644)
    assert_reads_as(run, folder, sample / "database.json")
    assert os.listdir(folder.path) == ["usage.db"]


@every_sample
@pytest.mark.bulk
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, whose records the sample has")
def test_a_database_still_knows_its_folded_and_its_living_records(run, sample):
    folder = Watched(run, shutil.copytree(sample / "records", run.path / "records"))
    folder.database.chmod(0o644)
    assert_reads_as(run, folder, sample / "with-records.json")
    before = folder.usage()
    assert [before[name]["launches"] for name in ("serve", "rogue")] == [35, 7]
    folder.once("--keep", "10000d")
    assert folder.records() == []
    assert_same_usage(folder.usage(), before)


@pytest.mark.bulk
def test_the_schema_that_is_written_has_a_sample(run, folder):
    folder.once()
    old = Watched(run, "old")
    newest = max(SAMPLES, key=lambda path: int(path.name.removeprefix("usage-")))
    shutil.copyfile(newest / "records/usage.db", old.database)
    old.once("--keep", "10000d")
    for query in ("PRAGMA user_version", "SELECT group_concat(sql) FROM sqlite_master"):
        assert folder.ask(query) == old.ask(query)
