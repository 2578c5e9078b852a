"""Verdicts in each format, and `gpuprof diff`."""

import json
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from .made_up import BAD_INPUT, INCONCLUSIVE, MS, PASS, REGRESSION, one_run, region, save

HOSTILE = 'k<b>&"|\x1b[31m\n`x`'


def failing_check(run, *flags):
    old = save(run, "old.json", one_run({HOSTILE: (5, MS)}))
    new = save(run, "new.json", one_run({HOSTILE: (6, MS)}))
    limit = "--limit=syncs <= 10"
    return run.gpuprof("check", "--baseline", old, limit, new, *flags, status=REGRESSION).stdout


def test_text_leads_with_the_verdict_and_fits_a_terminal(run):
    text = failing_check(run)
    assert text.startswith("Regression: 2 of ")
    assert "  - launches rose by 1, from 5 to 6\n" in text
    assert "\x1b" not in text and r'k<b>&"|\x1b[31m\n`x`' in text
    assert max(map(len, text.splitlines())) <= 80


def test_markdown_keeps_names_as_text(run):
    text = failing_check(run, "--format", "markdown")
    assert "gpuprof: regression" in text.splitlines()[0]
    assert "<b>" not in text.replace("\\<", "") and r"k\<b\>" in text
    assert len([line for line in text.splitlines() if line.startswith("- **Regression:**")]) == 2


def test_junit_tallies_its_cases_and_the_log_still_gets_text(run):
    assert failing_check(run, "--format", "junit", "-o", "v.xml").startswith("Regression")
    suite = ElementTree.parse(run.path / "v.xml").find("testsuite")
    assert int(suite.get("tests")) == len(suite.findall("testcase"))
    assert int(suite.get("skipped")) == len(suite.findall("*/skipped")) == 1
    failed = [case.get("name") for case in suite.findall("testcase[failure]")]
    assert int(suite.get("failures")) == len(failed) == 2
    assert failed[1].startswith('kernel[k<b>&"|')


def test_bad_input_reaches_the_ci_system_too(run):
    flags = ["--format", "junit", "--limit", "syncs <= 1"]
    result = run.gpuprof("check", *flags, "absent.json", status=BAD_INPUT)
    assert (
        "absent.json cannot be opened"
        in ElementTree.fromstring(result.stdout).find(".//error").text
    )


def test_diff_ranks_by_time_and_lists_what_came_and_went(run):
    old = one_run({"a": (1, 10 * MS), "b": (1, 90 * MS), "went": (1, 3 * MS), "fusion.1": (1, MS)})
    new = one_run({"a": (2, 20 * MS), "b": (1, 60 * MS), "came": (4, 8 * MS), "fusion.9": (1, MS)})
    files = [save(run, "old.json", old), save(run, "new.json", new)]
    diff = json.loads(run.gpuprof("diff", "--format", "json", *files).stdout)
    assert [(each["metric"], each["new"] - each["old"]) for each in diff["times"]] == [
        ("kernel[b].device.total", -30 * MS),
        ("device", -15 * MS),
        ("kernel[a].device.total", 10 * MS),
    ]
    assert [each["metric"] for each in diff["counts"]] == ["launches", "kernel[a].launches"]
    arrivals = [(each["name"], each["status"], each["launches"]) for each in diff["came_and_went"]]
    assert arrivals == [("came", "new", 4), ("went", "gone", 1)]
    assert "the first 1 of 3" in run.gpuprof("diff", "--top", "1", *files).stdout
    assert run.gpuprof("diff", files[0], files[0]).stdout == "Nothing changed.\n"


@pytest.mark.parametrize(
    ("rules", "status"),
    [(("syncs <= 10", "syncs >= 1"), PASS), (("sincs <= 1", "frobs <= 1"), BAD_INPUT)],
)
def test_junit_cases_have_names_of_their_own(run, rules, status):
    flags = ["--format=junit", *(f"--limit={rule}" for rule in rules)]
    result = run.gpuprof("check", *flags, save(run, "p", one_run()), status=status)
    cases = ElementTree.fromstring(result.stdout).iter("testcase")
    assert len({case.get("name") for case in cases}) == 2


def test_a_limit_of_zero_is_shown(run):
    text = run.gpuprof("check", "--limit=replayed_launches <= 0", save(run, "p", one_run())).stdout
    assert "│ replayed_launches │   0 │     0 │" in text


@pytest.mark.parametrize(
    "command",
    [
        "check --baseline kept other",
        "check --baseline other kept",
        "check --budget kept other",
        "diff other kept",
        "budget kept",
    ],
)
def test_output_never_overwrites_an_input(run, command):
    save(run, "other", one_run())
    kept = run.path / save(run, "kept", one_run())
    before = kept.read_text()
    result = run.gpuprof(*command.split(), "-o", "./kept", status=BAD_INPUT)
    assert "would overwrite kept" in result.stderr
    assert kept.read_text() == before


def with_activity(busy, idle, error):
    times = {"span_ns": busy + idle, "busy_ns": busy, "idle_ns": idle, "error_ns": error}
    return one_run(activity=times)


def test_diff_gives_the_change_in_busy_and_idle_time_with_its_error(run):
    old = save(run, "old.json", with_activity(50 * MS, 10 * MS, 3 * MS))
    new = save(run, "new.json", with_activity(52 * MS, 40 * MS, 4 * MS))
    diff = json.loads(run.gpuprof("diff", "--format", "json", old, new).stdout)
    assert [(each["metric"], each["new"], each["error"]) for each in diff["activity"]] == [
        ("activity.busy", 52 * MS, 5 * MS),
        ("activity.idle", 40 * MS, 5 * MS),
    ]
    text = " ".join(run.gpuprof("diff", old, new).stdout.split())
    assert "│ activity.idle │ 10.0 ms │ 40.0 ms │ +30.0 ms │ 5.00 ms │" in text
    text = run.gpuprof("diff", save(run, "released.json", one_run()), new).stdout
    assert "not measured in the old runs" in text
    assert "activity." not in text


def test_diff_does_not_take_a_move_into_graphs_for_a_gain(run):
    old, new = one_run({"a": (100, 90 * MS)}), one_run({"a": (1, MS), "came": (1, 2 * MS)})
    for kernel in new["kernels"]:
        kernel["replayed_launches"] = 99
    files = [save(run, "old.json", old), save(run, "new.json", new)]
    text = " ".join(run.gpuprof("diff", *files).stdout.split())
    assert "│ kernel[a].device.total │ 90.0 ms │ ≥1.00 ms │ -89.0 ms │ ? │" in text
    assert "│ came │ 100 │ ≥2.00 ms │" in text
    assert "leaves out its runs in graphs" in text
    first = json.loads(run.gpuprof("diff", "--format", "json", *files).stdout)["times"][0]
    assert (first["old_is_partial"], first["new_is_partial"]) == (False, True)


def with_lines(counts, folder="/old", **keys):
    """`counts` maps a function and a line in it to its syncs."""
    sites = [
        {
            "kind": "sync",
            "count": count,
            "python": {"file": f"{folder}/train.py", "line": line, "function": function},
        }
        for (function, line), count in counts.items()
    ]
    return one_run(call_sites=sites, **keys)


def test_diff_leads_with_the_lines_and_counts_that_changed(run):
    old = {("step", 10): 20, ("step", 12): 40, ("main", 30): 1, ("log", 40): 5}
    new = {("step", 10): 540, ("step", 12): 20, ("step", 14): 40, ("main", 32): 1}
    files = [
        save(run, "old.json", with_lines(old)),
        save(run, "new.json", with_lines(new, "/new", wall=900 * MS, totals={"syncs": 601})),
    ]
    text = " ".join(run.gpuprof("diff", *files).stdout.split())
    assert (
        "│ sync │ train.py:10, in step │ 0 │ 540 │ +540 │ "
        "│ sync │ train.py:40, in log │ 5 │ 0 │ -5 │ └"
    ) in text
    assert text.index("Call sites") < text.index("│ syncs │") < text.index("│ wall │")
    changed = json.loads(run.gpuprof("diff", "--format", "json", *files).stdout)["call_sites"]
    assert [(each["python"]["line"], each["old"], each["new"]) for each in changed] == [
        (10, 0, 540),
        (40, 5, 0),
    ]


def test_diff_compares_a_line_with_itself_and_none_with_a_profile_that_has_no_lines(run):
    old = save(run, "old.json", with_lines({("step", 10): 20}))
    new = save(run, "new.json", with_lines({("step", 10): 30}))
    assert "train.py:10, in step │ 20 │ 30 │" in " ".join(
        run.gpuprof("diff", old, new).stdout.split()
    )
    released = save(run, "released.json", one_run(call_sites=[{"kind": "sync", "count": 20}]))
    assert "train.py" not in run.gpuprof("diff", released, new).stdout


def one_more_item(run, file, function="step", name="step"):
    """The arguments of a check in which one line has raised eight figures."""

    def profile(count):
        figures = {"syncs": 5 + count, "copies": count, "pageable_copies": count}
        figures["copy_bytes"] = 4 * count
        python = {"file": str(file), "line": 2, "function": function}
        sites = [
            {"kind": kind, "count": count, "bytes": size * count, "python": python}
            for kind, size in (("sync", 0), ("pageable_copy", 4))
        ]
        sites.append({"kind": "sync", "count": 5, "python": python | {"line": 9}})
        return one_run(totals=figures, call_sites=sites, regions=[region(name, **figures)])

    return "check", "--baseline", save(run, "old", profile(0)), save(run, "new", profile(20))


def annotations(result):
    """As the runner reads a log: (level, file, line, message) for each workflow command."""
    assert not re.search(r"##(vso)?\[", result.stdout + result.stderr)
    found = []
    for line in (result.stdout + result.stderr).splitlines():
        if command := re.match(r"\s*::(\S+?)( .*?)?::(.*)", line):
            pairs = (each.split("=", 1) for each in (command[2] or "").strip().split(",") if each)
            keys = {key: unquote(value) for key, value in pairs}
            found.append((command[1], keys.get("file"), keys.get("line"), unquote(command[3])))
    return found


def github(run, *arguments, status=REGRESSION, **env):
    env = {"GITHUB_WORKSPACE": run.path, "GITHUB_STEP_SUMMARY": None} | env
    return annotations(run.gpuprof(*arguments, "--format=github", status=status, env=env))


def source(run, name):
    path = run.path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"def step():\n    loss.item({'other' in name})\n")
    return path


def test_a_line_is_shown_once_at_the_top(run):
    arguments = one_more_item(run, source(run, "a,b%0A/train.py"))
    sentence = "train.py:2, in step: 20 new syncs and 20 new pageable copies"
    for form in ("text", "markdown"):
        text = run.gpuprof(*arguments, "--format", form, status=REGRESSION).stdout
        assert text.count("train.py") == 1 and text.index(sentence) < text.index(" rose by ")
    xml = run.gpuprof(*arguments, "--format=junit", status=REGRESSION).stdout
    failure = ElementTree.fromstring(xml).find(".//testcase[@name='syncs']/failure")
    assert failure.text.endswith("\nat train.py:2, in step: 20 new syncs")
    (run.path / "summary").write_text("earlier")
    ((*place, message),) = github(run, *arguments, GITHUB_STEP_SUMMARY="summary")
    assert place == ["error", "a,b%0A/train.py", "2"] and message.startswith(
        f"{sentence}\n\nsyncs rose"
    )
    summary = (run.path / "summary").read_text()
    assert summary.startswith("earlier\n###") and sentence in summary


@pytest.mark.parametrize(
    ("ran", "annotated"),
    [
        ("/container/app/src/net/train.py", "src/net/train.py"),
        (".venv/site-packages/net/train.py", "src/net/train.py"),
        ("other/site-packages/net/train.py", None),
        (".venv/site-packages/theirs/train.py", None),
        ("/absent/lib.py", None),
    ],
)
def test_an_annotation_is_on_the_repository_s_own_file(run, ran, annotated):
    source(run, "src/net/train.py")
    source(run, "train.py")
    (run.path / ".git").mkdir()
    arguments = one_more_item(run, ran if ran.startswith("/") else source(run, ran))
    ((_, file, _, _),) = github(run, *arguments, GITHUB_WORKSPACE=None)
    assert file == annotated


def test_a_broken_rule_annotates_only_the_lines_that_rose_if_any_did(run):
    arguments = one_more_item(run, source(run, "train.py"))
    (run.path / "gpu.budget").write_text("syncs <= 10")
    found = github(run, *arguments, "--budget=gpu.budget")
    assert [each[1:3] for each in found] == [("train.py", "2")]
    found = github(run, "check", "--budget=gpu.budget", "new")
    assert [each[1:3] for each in found] == [("train.py", "2"), ("train.py", "9")]


def test_annotations_of_rules_and_doubts_keep_to_github_s_limit(run):
    (run.path / "gpu.budget").write_text("# Launches\n" + "launches <= 1\n" * 12)
    new = save(run, "new", one_run())
    found = github(run, "check", "--budget=gpu.budget", new)
    assert [each[:3] for each in found[:9]] == [
        ("error", "gpu.budget", str(n)) for n in range(2, 11)
    ]
    assert len(found) == 10 and found[9][3].startswith("and 3 more")
    found = github(run, "check", "--baseline", new, new, "--strict", status=INCONCLUSIVE)
    assert {each[:2] for each in found} == {("warning", None)}
    assert github(run, "check", "--limit=launches <= 100", new, status=PASS) == []


@pytest.mark.parametrize("form", ["text", "json", "markdown", "junit", "github"])
def test_no_name_starts_a_workflow_command(run, form):
    name = "##[error]\n::stop-commands::a ##vso[b] " + "::notice::c " * 12
    arguments = one_more_item(run, f"/{name}.py", name, name)
    result = run.gpuprof(*arguments, "--format", form, status=REGRESSION)
    assert [each[0] for each in annotations(result)] == ["error"] * (form == "github")
    assert annotations(run.gpuprof("diff", "old", "new")) == []
    assert annotations(run.gpuprof("diff", "old", name, status=BAD_INPUT)) == []
