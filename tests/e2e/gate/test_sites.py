"""A rise names its line or function, wherever an edit has moved the others."""

import json
import random
import zlib
from collections import Counter

import pytest

from harness import pythons

from .made_up import INCONCLUSIVE, PASS, REGRESSION, against, check, one_run, region, save

TOTALS = {"sync": "syncs", "pageable_copy": "pageable_copies", "alloc": "allocs"}


def site(line, count=20, function="step", file="/ci/train.py", kind="sync", **keys):
    python = {"file": file, "line": line, "function": function}
    return {"kind": kind, "count": count, "python": python} | keys


def native(function, count, library="app", **keys):
    return {"kind": "sync", "count": count, "function": function, "library": library} | keys


def with_sites(*sites, **keys):
    totals = Counter(dict.fromkeys(TOTALS.values(), 0))
    for each in sites:
        totals[TOTALS[each["kind"]]] += each["count"]
    return one_run(call_sites=sites, totals=totals | keys.pop("totals", Counter()), **keys)


def named(finding):
    """Each site's line or function, with a ? if it is only a candidate."""
    return [
        f"{each['python']['line'] if each['python'] else each['function']}{'?' * each['uncertain']}"
        for each in finding["sites"]
    ]


def blamed(run, old, new):
    return named(against(run, with_sites(*old), with_sites(*new), status=REGRESSION)("syncs"))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([30, 40], [33, 38, 44], ["38"]),
        ([30, 40], [28, 34, 44], ["28"]),
        ([30, 40], [33, 43, 47], ["47"]),
        ([30, 40], [23, 33, 43], ["23?", "43?"]),
        ([30], [33, 37], ["33?", "37?"]),
        ([30], [30, 37], ["37"]),
    ],
)
def test_spacing_tells_which_line_is_new_or_the_candidates_are_named(run, old, new, expected):
    assert blamed(run, map(site, old), map(site, new)) == expected


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize(("file", "shift"), [("/other/train.py", 0), ("/ci/train.py", 2)])
def test_pooled_profiles_may_come_from_other_checkouts_or_commits(run, copies, file, shift):
    def pooled(name, lines):
        here = with_sites(*map(site, lines))
        there = with_sites(*(site(line + shift, file=file) for line in lines))
        return [save(run, f"{name}0", here), *copies * [save(run, f"{name}1", there)]]

    baselines = [f"--baseline={path}" for path in pooled("old", [30, 40])]
    verdict = check(run, *baselines, *pooled("new", [53, 58, 63]), status=REGRESSION)
    assert named(verdict("syncs")) == [str(58 + shift * (copies - 1))]


def test_other_lines_of_the_function_settle_it(run):
    old = with_sites(site(30), live_memory=[{"python": site(25)["python"]}])
    new = with_sites(site(33), site(37), live_memory=[{"python": site(32)["python"]}])
    assert named(against(run, old, new, status=REGRESSION)("syncs")) == ["33"]
    old, new = [site(10, 1, "load"), site(30)], [site(13, 1, "load"), site(33), site(37)]
    assert blamed(run, old, new) == ["37"]


def test_a_second_call_on_a_line_has_its_old_count(run):
    old, new = with_sites(site(30), site(40)), with_sites(site(33), site(43, 40))
    (found,) = against(run, old, new, status=REGRESSION)("syncs")["sites"]
    assert (found["python"]["line"], found["old"], found["new"]) == (43, 20, 40)


@pytest.mark.parametrize(
    "move", [{"function": "advance"}, {"file": "/b/loop.py"}, {"function": "f", "file": "/b/g.py"}]
)
def test_a_function_is_followed_to_a_new_name_or_file(run, move):
    new = [site(line, **move) for line in (5, 8, 16)]
    assert blamed(run, [site(30), site(40)], new) == ["8"]


def test_files_with_one_base_name_stay_apart(run):
    old = [site(7, 5, file="/a/data/util.py"), site(7, 9, file="/a/model/util.py")]
    new = [site(9, 9, file="/b/data/util.py"), site(9, 9, file="/b/model/util.py")]
    verdict = against(run, with_sites(*old), with_sites(*new), status=REGRESSION)
    assert [each["python"]["file"] for each in verdict("syncs")["sites"]] == ["/b/data/util.py"]


def test_all_runs_count(run):
    old = [with_sites(site(3, count), site(9, 30 - count)) for count in (10, 14, 12)]
    new = [with_sites(site(3, count), site(9, 30 - count), site(12, 1)) for count in (14, 13, 10)]
    assert named(against(run, old, new, status=REGRESSION)("syncs")) == ["12"]
    steady = [with_sites(site(3))] * 3
    verdict = against(run, steady, [*steady, with_sites(site(3), site(5))], status=INCONCLUSIVE)
    assert named(verdict("syncs")) == ["5"]


def test_native_functions_are_named_through_clones_offsets_and_sampling(run):
    old = [native("step(int)", 5), native("load", 7)]
    new = [native("step(long) [clone .isra.0]", 5, "app2"), native("load.part.0", 8, "app2")]
    assert blamed(run, old, new) == ["load.part.0"]
    old = [native("app+0x1100", 5), native("app+0x1180", 5)]
    new = [native(f"app+0x{offset:x}", 5) for offset in (0x1110, 0x1150, 0x11D0)]
    assert blamed(run, old, new) == ["app+0x1110"]

    def sampled(**counts):
        return [native(name, n, estimated=True, samples=n // 32) for name, n in counts.items()]

    old, new = sampled(a=50_000, b=50_000), sampled(a=51_000, b=49_000, c=900)
    assert blamed(run, old, new) == ["c"]


def test_a_baseline_with_no_lines_gives_candidates(run):
    old = with_sites(native("memcpy_and_sync", 45))
    new = with_sites(site(3, 5), site(7, 40), site(9, 20))
    verdict = against(run, old, new, status=REGRESSION)
    assert named(verdict("syncs")) == ["9?", "7?"]
    assert any("no Python lines" in note for note in verdict["notes"])


def suite(syncs, *sites):
    regions = [region("x", syncs=n) | {"name": name, "path": [name]} for name, n in syncs.items()]
    return with_sites(*sites, regions=regions)


def test_figures_with_no_sites_share_those_of_their_cause(run):
    old = with_sites(
        site(3), site(1, kind="alloc"), totals=Counter(copies=20, copy_bytes=80, peak_bytes=9)
    )
    more = Counter(copies=40, copy_bytes=160, peak_bytes=99)
    new = with_sites(
        site(3), site(1, kind="alloc"), site(9), site(12, 2, kind="alloc"), totals=more
    )
    verdict = against(run, old, new, status=REGRESSION)
    found = [named(verdict(name)) for name in ("copies", "copy_bytes", "peak_bytes")]
    assert found == [["9"], ["9"], ["12"]]
    new = with_sites(site(3), site(9, 1), totals=more)
    assert named(against(run, old, new, status=REGRESSION)("copies")) == []


def test_a_fixture_is_judged_by_each_set_up_when_a_test_came(run):
    def with_fixture(tests, *counts):
        regions = [region(f"test_{letter}") for letter in tests]
        regions += [region(f"(fixtures){x}", len(tests), syncs=sum(counts)) for x in ("", "/x")]
        sites = [
            site(3 + 4 * at, count, tests=[{"test": "(fixtures)", "count": count}])
            for at, count in enumerate(counts)
        ]
        return with_sites(*sites, regions=regions)

    old = with_fixture("ab", 2)
    verdict = against(run, old, with_fixture("abc", 3, 3), status=REGRESSION)
    assert named(verdict("region[(fixtures)/x].syncs")) == ["7"]
    # The new test's parameter takes a branch of its own.
    against(run, old, with_fixture("abc", 3, 5), status=PASS)


def test_calls_by_test_settle_which_shared_line_is_whose(run):
    def helper(line, **calls):
        tests = [{"test": f"t/m.py::{name}", "count": count} for name, count in calls.items()]
        return site(line, sum(calls.values()), f"helper{line}", tests=tests)

    a, b, c = (f"t/m.py::{name}" for name in "abc")
    old = suite({a: 1, b: 1}, helper(10, a=1, b=1))
    new = suite({a: 2, b: 2, c: 2}, helper(10, a=1, b=2, c=1), helper(20, a=1), helper(30, c=1))
    verdict = against(run, old, new, status=REGRESSION)
    failed = [each for each in verdict["findings"] if each["status"] == "regression"]
    found = {each["region"]: named(each) for each in failed}
    assert (found[a], found[b], found.get(None, ["10", "20"])) == (["20"], ["10"], ["10", "20"])

    # A test that went hides the rise in the line's total.
    old = suite({a: 1, b: 3}, helper(10, a=1, b=3))
    verdict = against(run, old, suite({a: 2}, helper(10, a=2)), status=REGRESSION)
    assert named(verdict(f"region[{a}].syncs")) == ["10"]


def sites_of(source, folder, has_fingerprints):
    """`source` maps a file to its lines: (function, text, syncs), or None for a comment."""
    for file, lines in source.items():
        code = [(number, *line) for number, line in enumerate(lines, 1) if line]
        hashes = [0, *(zlib.crc32(text.encode()) % 0xFFFF + 1 for _, _, text, _ in code), 0]
        for at, (number, function, _, count) in enumerate(code):
            digits = "".join(f"{each:04x}" for each in hashes[at : at + 3])
            if count:
                keys = {"fingerprint": digits if has_fingerprints else None}
                yield site(number, count, function, f"{folder}/{file}", **keys)


@pytest.mark.parametrize("has_fingerprints", [True, False])
def test_random_edits_never_hide_the_new_line(run, has_fingerprints):
    """All syncs have one text and one count. Comments come anywhere, or else only at the top."""
    chance = random.Random(15)
    old, new, truth = {}, {}, set()
    for file in (f"m{number}.py" for number in range(300)):
        lines = [("f", f"{file} {at}", 0) for at in range(30)]
        places = chance.sample(range(1, 29), chance.randint(2, 5))
        for at in places:
            lines[at] = ("f", "x.item()", 20)
        before = lines[: places[0]] + lines[places[0] + 1 :]
        added = lines[places[0]] = ["f", "x.item()", 20]
        for _ in range(chance.randint(1, 6)):
            lines.insert(chance.randrange(len(lines)) if has_fingerprints else 0, None)
        number = next(at for at, line in enumerate(lines, 1) if line is added)
        # By numbers alone, a new line that takes the number of an old one is that line.
        if has_fingerprints or not any(line[2] for line in before[number - 1 : number]):
            old[file], new[file] = before, lines
            truth.add((file, number))
    old, new = (
        with_sites(*sites_of(source, folder, has_fingerprints))
        for source, folder in ((old, "/old"), (new, "/new"))
    )
    found = {
        (each["python"]["file"][5:], each["python"]["line"]): each["uncertain"]
        for each in against(run, old, new, status=REGRESSION)("syncs")["sites"]
    }
    certain = {place for place, uncertain in found.items() if not uncertain}
    assert truth <= found.keys() and certain <= truth
    assert len(certain) > (240 if has_fingerprints else 120)


@pytest.mark.bulk
def test_a_function_with_thousands_of_lines(run):
    old = [site(3 * at) for at in range(1, 3000)]
    new = [site(3 * at + 2 + (at > 1000)) for at in range(1, 3000)] + [site(3004)]
    assert blamed(run, old, new) == ["3004"]


PROGRAM = """\
import cuda
cuda.start()
def step():
    a = 1
    cuda.sync()
    b = 2
    c = 3
    d = 4
for _ in range(5):
    step()
"""


@pytest.mark.native
def test_the_text_of_a_line_settles_what_spacing_cannot(run):
    (run.path / "old.py").write_text(PROGRAM)
    edited = PROGRAM.replace("    d =", "    cuda.sync()  # added\n    d =").replace("step", "go")
    (run.path / "new.py").write_bytes(f"\ufeff#\n\n\n{edited}".replace("\n", "\r\n").encode())
    added = pythons.marked(run.path / "new.py", "added")
    run.variables |= pythons.variables()
    for name in ("old", "new"):
        run.gpuprof("run", "--json", f"{name}.json", pythons.DEBIAN, "-S", f"{name}.py")
    assert "cuda.sync" not in (run.path / "new.json").read_text()
    verdict = check(run, "--baseline", "old.json", "new.json", status=REGRESSION)
    assert named(verdict("syncs")) == [str(added)]
    commands = [f"{pythons.DEBIAN} -S {name}.py" for name in ("old", "new")]
    result = run.gpuprof("compare", "--repeat", "1", *commands, status=REGRESSION)
    assert f"Where:\n  - new.py:{added}, in go: 5 new syncs\n\n" in result.stdout


def test_diff_marks_candidates_and_names_functions(run):
    old = save(run, "old.json", with_sites(site(30), native("upload", 1)))
    new = save(run, "new.json", with_sites(site(33), site(37), native("upload", 4)))
    text = " ".join(run.gpuprof("diff", old, new).stdout.split())
    assert "│ train.py:37, in step │ 0 │ 20 │ +20? │" in text and "a ? is a candidate" in text
    assert "│ upload (app) │ 1 │ 4 │ +3 │" in text
    assert len(json.loads(run.gpuprof("diff", "--format=json", old, new).stdout)["call_sites"]) == 3
