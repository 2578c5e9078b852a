"""The metrics of a folder that several users share."""

import os
import shutil

import pytest
from e2e.metrics.scraping import Scraper, record_of, start

from harness import GPUPROF
from harness.metrics import Metrics

pytestmark = [
    pytest.mark.native,
    pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users"),
]

ALICE, BOB = 61001, 61002


@pytest.fixture
def folder(run):
    """Root, alice and bob each have a record in it."""
    path = run.path / "records"
    path.mkdir()
    path.chmod(0o1777)
    run.path.chmod(0o755)
    shutil.copy(GPUPROF, run.path / "gpuprof")
    for uid, script in (0, "launch own 1"), (ALICE, "push plan; launch secret 20"), (BOB, "sync"):
        job = start(run, "job", script)
        job.finish()
        os.chown(record_of(run, job), uid, uid)
    return path


def report_as(run, uid, *flags, **options):
    command = ["./gpuprof", "report", *(flags or ["--format", "prometheus"]), "records"]
    return run.bare(command, user=uid, group=uid, extra_groups=[], **options)


def test_the_service_publishes_no_kernel_or_region_of_another_user(run, folder):
    scrape = Scraper(run)
    assert scrape().by("user", "launches_total") == {"root": 1, "uid 61001": 20, "uid 61002": 0}
    assert scrape.latest.by("kernel", "kernel_launches_total") == {"own": 1, "secret": 20}
    run.gpuprof("watch", "--once", "--prometheus", "all.prom", folder, umask=0o77)
    assert (run.path / "all.prom").stat().st_mode & 0o777 == 0o644
    public = Metrics((run.path / "all.prom").read_text())
    assert public.by("user", "launches_total") == scrape.latest.by("user", "launches_total")
    assert public.by("kernel", "kernel_launches_total") == {"own": 1}
    assert "secret" not in public.text and "plan" not in public.text
    later = Scraper(run)()
    assert later.by("kernel", "kernel_launches_total") == {"own": 1}, "the others stand still"


def test_an_emptied_folder_has_its_counters_for_the_user_of_the_service_alone(run, folder):
    run.gpuprof("watch", "--once", folder)
    assert not list(folder.glob("*.gpuprof"))
    scrape = Scraper(run)
    assert (scrape().total("launches_total"), scrape.latest.total("incomplete")) == (21, 0)
    assert scrape.stderr == ""
    result = report_as(run, ALICE)
    assert "too low" in result.stderr and "gpuprof usage" in result.stderr
    assert Metrics(result.stdout).total("incomplete") == 1
    assert "gpuprof usage" in run.gpuprof("report", folder, status=2).stderr


@pytest.mark.parametrize("plant", ["file", "link", "pipe", "folder"])
def test_a_name_that_another_user_took_is_left_alone(run, folder, plant):
    name, target = folder / f".metrics-{ALICE}", run.path / "target"
    target.write_text("kept")
    os.chown(target, ALICE, ALICE)
    {
        "file": lambda: shutil.copy(target, name),
        "link": lambda: name.symlink_to("../target"),
        "pipe": lambda: os.mkfifo(name),
        "folder": name.mkdir,
    }[plant]()
    os.lchown(name, BOB, BOB)
    for _ in range(2):
        result = report_as(run, ALICE)
        assert Metrics(result.stdout).by("user", "launches_total") == {"uid 61001": 20}
        assert "tally" not in result.stderr
        for record in folder.glob("*.gpuprof"):
            record.unlink()
    assert target.read_text() == "kept" and name.lstat().st_uid == BOB


def test_a_folder_that_cannot_keep_a_tally_says_so(run, folder):
    folder.chmod(0o755)
    result = report_as(run, ALICE)
    assert "cannot keep a tally in records (Permission denied)" in result.stderr
    assert Metrics(result.stdout).total("launches_total") == 20


def test_files_of_other_users_do_not_spoil_a_report(run, folder):
    for name in "folded.gpuprof", "junk.gpuprof", ".folding", "usage.db":
        os.mkfifo(folder / name) if name.startswith("fold") else (folder / name).write_text("x")
        os.chown(folder / name, BOB, BOB)
    result = report_as(run, ALICE, "--format", "text")
    assert result.stderr == "" and "secret" in result.stdout and "ncomplete" not in result.stdout
    assert "only other users' records" in report_as(run, 61003, "--full", status=2).stderr
