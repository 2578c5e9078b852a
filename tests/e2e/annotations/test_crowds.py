"""Names that are ids take bounded room, and names that are merely many keep their rows."""

import json

import pytest

from harness import assert_matches_truth, missed, program

LATE = {"checkpoint": (1, 1), "step": (3, 3)}
INNER = {"prefill": 1, "decode": 2}
BULK = pytest.mark.bulk


def requests(count, *settings):
    try:
        return [program("annotations/requests"), str(count), *settings]
    except FileNotFoundError:
        pytest.skip("NVIDIA's NVTX headers were not found: run scripts/setup test")


def serve(run, count, *settings):
    """The profile, and the sizes of the records and of the profile."""
    folder = run.path / f"records-{count}"
    result = run.job(requests(count, *settings), "--dir", folder)
    record_bytes = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return result.profile, record_bytes, len(json.dumps(result.profile))


def nested(name, calls):
    inner = {f"{name}/{part}": (calls, calls * each) for part, each in INNER.items()}
    return {name: (calls, 3 * calls)} | inner


def flat(calls):
    return {part: (calls, calls * each) for part, each in INNER.items()}


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        (["threads=8"], nested("req-*", 4000)),
        pytest.param(["name=%", "how=nvtx"], nested("(other names)", 4000), marks=BULK),
        pytest.param(
            ["name=GET /users/%/cart", "id=words"], nested("GET /users/*/cart", 4000), marks=BULK
        ),
        pytest.param(
            ["name=chat-% run", "id=base64", "how=registered"],
            nested("chat-* run", 4000),
            marks=BULK,
        ),
        pytest.param(["turns=3"], nested("req-*", 12_000), marks=BULK),
        pytest.param(["how=domain"], nested("request", 4000), marks=BULK),
        pytest.param(
            ["how=range", "name=%", "id=words"],
            {"(other names)": (4000, 12_000)} | flat(4000),
            marks=BULK,
        ),
        pytest.param(["how=mark"], {"req-*": (4000, 0)} | flat(4000), marks=BULK),
        (["how=counter", "threads=4"], flat(4000)),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_requests_share_a_row_and_take_no_more_room(run, tree, settings, rows):
    _, *few_bytes = serve(run, 1000, *settings)
    profile, *many_bytes = serve(run, 4000, *settings)
    assert all(many <= 1.5 * few for few, many in zip(few_bytes, many_bytes))
    assert tree(profile).column("calls", "launches") == rows | LATE
    assert profile["counters"] == ({"req-*": 4000} if "how=counter" in settings else {})
    assert missed(profile, "summed as") == max(calls for calls, _ in rows.values())
    assert not any(each["incomplete"] for each in profile["missed"])


@BULK
def test_many_short_processes_make_one_crowd(run, tree):
    profile = run.job(requests(3000, "processes=15", "name=%", "id=words")).profile
    assert tree(profile).column("calls") == {
        "(other names)": 3001,  # nothing tells one call of "checkpoint" from a request
        "(other names)/prefill": 3000,
        "(other names)/decode": 3000,
        "step": 3,
    }


@pytest.mark.parametrize(("name", "launches"), [("step", 3), ("checkpoint", 1), ("decode", 4000)])
def test_the_window_opens_for_a_name_that_looks_like_the_crowd(run, name, launches):
    result = run.job(requests(2000, "name=%", "id=words"), "--window", f"range:{name}")
    assert result.profile["totals"]["launches"] == launches


def test_a_crowds_name_serves_as_a_window_and_in_a_budget(run):
    result = run.job(requests(2000), "--window", "range:req-*")
    assert result.profile["totals"]["launches"] == 6000
    run.gpuprof("check", "--limit", "launches per req-* <= 3", result.profile_path)
    run.gpuprof("check", "--limit", "launches per req-* <= 2", result.profile_path, status=1)


def test_a_models_layers_keep_their_rows_beside_requests(run):
    profile = run.job(requests(2000, "layers=600")).profile
    layers = [each["calls"] for each in profile["regions"] if each["name"].startswith("layer")]
    assert layers == [6] * 600


@pytest.mark.unsanitized
def test_more_layers_than_are_free_get_rows_once_they_come_back(run):
    profile = run.job(requests(0, "layers=1600")).profile
    layers = {each["name"]: each["calls"] for each in profile["regions"] if len(each["path"]) == 2}
    assert sum(layers.values()) == 6 * 1600
    assert missed(profile, "summed as layer *") == layers.pop("layer *")
    assert len(layers) == 1600
    assert missed(profile, "late names") >= sum(calls < 6 for calls in layers.values()) > 0


def test_exact_names_are_never_a_crowd(run):
    profile = run.job(requests(1500, "how=exact")).profile
    assert sum(each["name"].startswith("req-") for each in profile["regions"]) == 1500
    assert missed(profile, "names") == 0


def test_a_crowd_is_the_sum_of_its_members_where_they_overlap(run, tree):
    profile = run.job(requests(3000, "how=overlap")).profile
    # Each range stays open through the next request, but for the last.
    assert tree(profile).column("calls", "launches")["req-*"] == (3000, 6 * 3000 - 3)


def test_memory_and_peaks_go_to_the_crowd(run, tree):
    result = run.job(requests(1200, "how=leak"))
    profile = result.profile
    assert_matches_truth(profile, result.truth)
    assert tree(profile)["req-*"]["live_bytes"] == 1200 * 512
    assert [(each["region"], each["blocks"]) for each in profile["live_memory"]] == [
        (["req-*"], 1200)
    ]
    assert profile["counters"] == {"size of * (peak)": 512, "size of *": 1200 * 512}
