"""The interpreters that scripts/setup installs, and what a profile says of Python lines."""

import ast
import os
from collections import Counter
from pathlib import Path

from .build import DEPS, ROOT, program
from .profile import assert_matches_truth, losses

SUPPORTED = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t")
UNKNOWN = ("3.8", "3.15")
PROGRAMS = ROOT / "tests/pythons/programs"
DEBIAN = Path("/usr/bin/python3")
TOTAL_OF_KIND = {"sync": "syncs", "pageable_copy": "pageable_copies", "alloc": "allocs"}


def home(version):
    """The folder of one of conda-forge's interpreters, or None if it is not installed."""
    folder = DEPS / f"python-{version}"
    return folder if (folder / ".installed").exists() else None


def variables():
    """What PROGRAMS need. The folder and name of their module `cuda` make it a framework."""
    return {
        "PYTHONPATH": PROGRAMS / "site-packages",
        "PYTHONUTF8": 1,
        "EXTENSION": program("python/libextension.so"),
    }


def embed(run, library, prefix):
    """Sets a Runner up for the interpreter in a shared library, and gives its command."""
    run.variables |= {"LD_PRELOAD": library, "PYTHONHOME": prefix}
    return [program("python/embedder"), "-S"]


def marked(path, marker):
    """The number of the one line that ends in the comment `# marker`."""
    lines = Path(path).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"  # {marker}"))
    return number


def place(site):
    """(file, line, function) for anything that has the key "python", or None."""
    line = site and site["python"]
    return line and (line["file"], line["line"], line["function"])


def by_line(profile, figure="count", kinds=TOTAL_OF_KIND):
    """(kind, place) -> that figure of its call sites."""
    found = Counter()
    for site in profile["call_sites"]:
        if site["kind"] in kinds:
            found[site["kind"], place(site)] += site[figure]
    return +found


def _as_in_json(text):
    return os.fsencode(text).decode(errors="replace")


def noted(result):
    """(kind, place, bytes) for each call, as the program had them from its interpreter."""
    lines = (line for line in result.stdout.splitlines() if line.startswith("noted "))
    for line in lines:
        for kind, where, size in ast.literal_eval(line.removeprefix("noted ")):
            yield kind, where and (_as_in_json(where[0]), *where[1:]), size


def assert_sites_add_up(profile):
    sums = Counter()
    for (kind, _), count in by_line(profile).items():
        sums[TOTAL_OF_KIND[kind]] += count
    assert sums == +Counter({key: profile["totals"][key] for key in TOTAL_OF_KIND.values()})


def assert_as_noted(result, profile=None):
    """Each line has one row for each kind of call, with the exact count and bytes."""
    profile = profile or result.profile
    counts, sizes = Counter(), Counter()
    for kind, where, size in noted(result):
        if kind in TOTAL_OF_KIND:
            counts[kind, where] += 1
            sizes[kind, where] += size
    assert counts, "the program noted nothing"
    assert dict(by_line(profile)) == dict(counts)
    assert dict(by_line(profile, "bytes")) == dict(+sizes)
    rows = [site for site in profile["call_sites"] if site["python"]]
    assert len({(site["kind"], place(site)) for site in rows}) == len(rows)
    assert not any(site["estimated"] for site in rows)
    assert_sites_add_up(profile)


def assert_exact(result):
    """The profile equals both the interpreter's answers and the driver's log."""
    assert_as_noted(result)
    assert_matches_truth(result.profile, result.truth)
    assert losses(result.profile) == []
