"""The lines at which a program waits: for a GPU lock, or with the GPU idle."""

import pytest

from harness.pythons import PROGRAMS, marked

WAYS_TO_IDLE = [
    "sleep",
    "get",
    "selects",
    "polls",
    "epolls",
    "receives",
    "spread",
    "allocates",
    "timed",
]


def line_of(site):
    return site and site["python"] and site["python"]["line"]


@pytest.mark.parametrize("uses", ["cuda", "nothing"])
def test_lock_waits(run, python, uses):
    program = PROGRAMS / "locks.py"
    start = run.job if uses == "cuda" else run.preloaded
    result = start([*python, program, uses])
    profile = max(result.profiles, key=lambda each: len(each["call_sites"]))
    sites = [site for site in profile["call_sites"] if site["kind"] == "lock_wait"]
    counts = {"flock": 1, "lockf": 1, "polled": 2, "given up": 1, "elsewhere": 1}
    assert {line_of(site): site["count"] for site in sites} == {
        marked(program, marker): count for marker, count in counts.items()
    }
    assert all(site["total_ns"] >= 10**7 * site["count"] for site in sites)


def test_a_wait_for_room(run, python):
    program = PROGRAMS / "room.py"
    profile = run.preloaded([*python, program]).profile
    (site,) = (site for site in profile["call_sites"] if site["kind"] == "lock_wait")
    assert line_of(site) == marked(program, "room")
    assert site["total_ns"] == sum(wait["total_ns"] for wait in profile["sharing"]["waits"])


@pytest.mark.parametrize("way", ["preloaded", "job"])
def test_a_gap_names_the_lines_before_during_and_after_it(run, python, way):
    program = PROGRAMS / "gaps.py"
    result = getattr(run, way)([*python, program, *WAYS_TO_IDLE, "computes"])
    gaps = [gap for gap in result.profile["activity"]["gaps"] if gap["cause"] == "host"]

    def ending_in(name):
        return [gap for gap in gaps if line_of(gap["to"]) == marked(program, f"{name} to")]

    for name in WAYS_TO_IDLE:
        assert ending_in(name), name
        longest = max(ending_in(name), key=lambda gap: gap["idle_ns"])
        assert line_of(longest["during"]) == marked(program, f"{name} during"), name
        assert line_of(longest["from"]) == marked(program, f"{name} from"), name
    assert ending_in("computes")
    for gap in ending_in("computes"):
        assert line_of(gap["during"]) != marked(program, "computes little")


def test_a_gap_does_not_take_the_line_of_its_kernels_last_launch(run, python):
    program = PROGRAMS / "gaps.py"
    gaps = run.preloaded([*python, program, "alternates"]).profile["activity"]["gaps"]
    ends = {(line_of(gap["from"]), line_of(gap["to"])) for gap in gaps}
    first, second = marked(program, "first"), marked(program, "second")
    assert ends & {(first, first), (first, second), (second, first), (second, second)} == {
        (first, second),
        (second, first),
    }
