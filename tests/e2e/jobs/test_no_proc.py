"""A machine whose /proc is absent, or is another pid namespace's."""

import os

import pytest

from harness import GPUPROF, workload

HIDE = "mount -t tmpfs none /proc"
pytestmark = pytest.mark.native


@pytest.fixture(params=["is not mounted", "is that of another pid namespace"])
def broken(request, run, isolated):
    """What is wrong, and a way to run gpuprof there. It is found through PATH."""
    if request.param == "is not mounted":
        start = [*isolated("--mount", trial=HIDE), "sh", "-c", f'{HIDE}; exec "$@"', "-"]
    else:
        start = isolated("--pid", "--fork")

    def gpuprof(*arguments, **options):
        path = f"PATH={GPUPROF.parent}:/usr/bin:/bin"
        return run.bare([*start, "env", path, "gpuprof", *arguments], **options)

    return request.param, gpuprof


def test_run_names_the_cause_once_and_still_counts(run, broken):
    cause, gpuprof = broken
    result = gpuprof("run", "--repeat", "2", "--json", "p.json", "--", *workload("launch a 5"))
    assert result.stderr.count(f"gpuprof: /proc {cause}") == 1
    assert run.report("p.json")["totals"]["launches"] == 5


def test_the_feeder_of_a_pipe_is_not_taken_for_the_programs_child(broken):
    source, writer = os.pipe()
    result = broken[1]("run", "--repeat", "2", "--", "true", stdin=source)
    os.close(source)
    os.close(writer)
    assert "left processes running" not in result.stderr


def test_doctor_names_it_too(broken):
    cause, gpuprof = broken
    assert f"warn /proc {cause}" in " ".join(gpuprof("doctor").stdout.split())
