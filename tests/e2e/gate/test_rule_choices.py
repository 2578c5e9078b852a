"""Rules that choose call sites and regions."""

import random

import pytest

from harness import workload

from .made_up import BAD_INPUT, INCONCLUSIVE, PASS, REGRESSION, check, one_run, region, save


def site(count, place=None, kind="sync", function="at::item(Tensor const&)", **keys):
    file, line, name = place.split(":") if place else (None, 0, None)
    python = place and {"file": f"/ci/blog/{file}", "line": int(line), "function": name}
    names = {"function": function, "library": function and "libtorch.so", "python": python}
    return {"kind": kind, "count": count, "samples": count, "bytes": 8 * count} | names | keys


SITES = [
    site(1, "train.py:10:main"),
    site(20, "train.py:30:log_loss"),
    site(4, "train.py:31:log_norm"),
    site(300, "utils/metrics.py:7:update"),
    site(5000, "pretrain.py:9:main"),
    site(6, "data.py:3:collate", "pageable_copy"),
    site(7, "model.py:5:forward", "alloc"),
    site(2, "train.py:8:main", "lock_wait"),
]


def profile(run, sites=SITES, lost=0):
    syncs = sum(each["count"] for each in sites if each["kind"] == "sync")
    regions = [region("step #", calls=4, launches=9, syncs=24)]
    job = one_run(totals={"syncs": syncs + lost}, regions=regions, call_sites=sites)
    return save(run, "p", job | {"counters": {"launches in flight": 3, "total in queue": 4}})


def assert_values(run, path, right):
    verdict = check(
        run, *(f"--limit={rule} <= {n}" for rule, n in right.items()), path, status=PASS
    )
    assert {rule: verdict(rule)["value"] for rule in right} == right


def test_sites_are_chosen_by_file_function_or_line(run):
    right = {
        "syncs at train.py": 25,
        "syncs at train.py:log_*": 24,
        "syncs at train.py:log_* per step": 6,
        "syncs at train.py:30": 20,
        "syncs at train.py:10-30": 21,
        "syncs at main": 5001,
        "syncs at *log*": 24,
        "syncs at ./utils/metrics.py": 300,
        "syncs at utils/": 300,
        "syncs at train.py, log_loss, metrics.py": 325,
        "syncs at train.py except at log_norm": 21,
        "SYNCS Except At Pretrain.py , METRICS.PY:update": 25,
        "syncs at libtorch.so": 5325,
        "syncs except at libtorch.so": 5325,
        "syncs at model.py": 0,
        "pageable_copies at data.py": 6,
        "alloc_bytes at forward": 56,
        "lock_waits at train.py": 2,
        "call_sites[sync].count": 5325,
        "call_sites[*train.py*].count": 5027,
        "call_sites[pageable*].bytes": 48,
        "launches in flight": 3,
        "total in queue": 4,
    }
    assert_values(run, profile(run), right)


@pytest.mark.parametrize(
    ("rule", "lines"),
    [
        ("syncs", [9, 7, 30, 31, 10]),
        ("syncs except at pretrain.py, train.py:log_*", [7, 10]),
        ("syncs per step", [30, 31, 10]),
        ("syncs outside step", [9, 7, 30, 31, 10]),
        ("allocs at model.py", [5]),
        ("launches", []),
    ],
)
def test_a_broken_rule_names_its_sites_the_heaviest_first(run, rule, lines):
    sites = check(run, f"--limit={rule} <= 0", profile(run), status=REGRESSION)(rule)["sites"]
    assert [(each["python"]["line"], each["old"]) for each in sites] == [(n, None) for n in lines]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("syncs at trian.py", "no such file was found"),
        ("syncs at clean.py:foreward", "clean.py defines no such function"),
        ("call_sites[snyc].count", "matches nothing"),
        ("syncs in stpe", "'stpe' matches nothing among the profile's regions"),
        ("syncs at train.py in step", "not kept by region"),
        ("implicit_syncs at train.py", "not kept by call site"),
        ("peak_bytes outside step", "'outside' takes a count"),
        ("sincs at train.py", "did you mean 'syncs'?"),
        ("syncs per step at train.py", "'per REGION' comes last"),
        ("syncs at train.py,", "'at' needs files or functions"),
    ],
)
def test_a_choice_that_cannot_be_made_is_bad_input(run, rule, words):
    (run.path / "clean.py").write_text("def forward(x):\n    return x\n")
    verdict = check(run, f"--limit={rule} <= 0", profile(run), status=BAD_INPUT)
    assert words in verdict("input")["text"]


def test_a_clean_place_passes_and_an_allowance_that_is_gone_is_noted(run):
    (run.path / "clean.py").write_text("def forward(x):\n    return x\n")
    rules = ["syncs at clean.py:forward", "syncs except at *.py, old.py", "syncs at some_function"]
    verdict = check(run, *(f"--limit={rule} <= 0" for rule in rules), profile(run), status=PASS)
    assert verdict.named("not_judged") == ["syncs at some_function"]
    assert ["'old.py'" in note for note in verdict["notes"]] == [True]


@pytest.mark.parametrize(
    ("sites", "lost", "rule", "status"),
    [
        (SITES, 1, "syncs except at *.py", INCONCLUSIVE),
        ([*SITES, site(1, function=None)], 0, "syncs except at *.py", INCONCLUSIVE),
        ([*SITES, site(1)], 0, "syncs except at *.py", REGRESSION),
        ([*SITES, site(1)], 0, "syncs except at *.py, libtorch.so:item", PASS),
        ([*SITES, site(1)], 0, "syncs at model.py", INCONCLUSIVE),
        ([site(1)], 0, "syncs at model.py", BAD_INPUT),
        ([site(1, function="libtorch.so+0x1a")], 0, "syncs at wait", INCONCLUSIVE),
        ([site(5000, samples=1200, estimated=True)], 0, "syncs except at item", INCONCLUSIVE),
        ([site(5000, samples=1200, estimated=True)], 0, "syncs at at::item", REGRESSION),
    ],
)
def test_a_call_of_unknown_origin_is_no_pass(run, sites, lost, rule, status):
    check(run, f"--limit={rule} <= 0", profile(run, sites, lost), status=status)


def test_a_real_programs_sites_add_up_to_its_totals(run):
    path = run.job(workload("repeat 3 { h2d 4K; launch a; sync }; stream-sync")).profile_path
    right = {
        "syncs at context_sync": 3,
        "syncs except at context_sync": 1,
        "syncs except at workload": 0,
        "pageable_copies at workload:upload": 3,
    }
    assert_values(run, path, right)


def nested(draw, path, syncs):
    """A script of regions, with syncs on their own thread and on others. Notes each sync's path."""
    steps = []
    for _ in range(draw.randint(2, 3)):
        kind = draw.choice(["own", "thread", "helper"] + ["region"] * 4 * (len(path) < 3))
        if kind == "region":
            name = draw.choice("abcd")
            steps.append(f"push {name}; {nested(draw, [*path, name], syncs)}; pop")
        else:
            syncs.append({*path, kind})
            other = "push helper; sync; pop" if kind == "helper" else "sync"
            steps.append("sync" if kind == "own" else f"threads 1 {{ {other} }}")
    return "; ".join(steps)


@pytest.mark.parametrize("seed", range(3))
def test_no_choice_of_regions_contradicts_the_program(run, seed):
    draw, syncs = random.Random(seed), []
    script = "; ".join(nested(draw, [], syncs) for _ in range(4))
    names = sorted(set().union(*syncs) - {"own", "thread"})
    true, false = [], []
    for _ in range(60):
        inside, outside = (draw.sample(names, draw.randint(0, 2)) for _ in range(2))
        count = sum((not inside or bool(s & {*inside})) and not s & {*outside} for s in syncs)
        words = [f"{w} {', '.join(n)}" for w, n in [("in", inside), ("outside", outside)] if n]
        subject = " ".join(["syncs", *words])
        true += [f"{subject} <= {count}", f"{subject} >= {count}"]
        false += [f"{subject} >= {count + 1}"] + [f"{subject} <= {count - 1}"] * (count > 0)
    path = run.job(workload(script)).profile_path
    for rules, right, wrong in [(true, "pass", "regression"), (false, "regression", "pass")]:
        (run.path / "b").write_text("\n".join(rules))
        verdict = check(run, "--budget", "b", path, status=None)
        assert verdict.named(wrong) == verdict.named("error") == []
        assert len(verdict.named(right)) > len(rules) / 4


def test_the_parts_of_a_step_add_up_with_their_other_threads(run):
    step = "push forward; launch a 2; pop; push backward; threads 1 { launch a 5 }; pop; launch a"
    path = run.job(workload(f"launch a; repeat 3 {{ push step; {step}; pop }}")).profile_path
    right = {
        "launches in forward, backward per step": 7,
        "launches in step, forward": 24,
        "launches in step outside backward": 9,
        "launches outside forward, backward": 4,
        "syncs in step": 0,
    }
    assert_values(run, path, right)


@pytest.mark.parametrize(
    ("rule", "candidates"),
    [("syncs per step", [30, 31, 10]), ("syncs outside step", [30, 31, 10]), ("syncs", [])],
)
def test_a_site_that_only_fits_a_regions_count_is_a_candidate(run, rule, candidates):
    sites = check(run, f"--limit={rule} <= 0", profile(run), status=REGRESSION)(rule)["sites"]
    assert [each["python"]["line"] for each in sites if each["uncertain"]] == candidates
