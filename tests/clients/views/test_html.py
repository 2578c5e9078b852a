"""The HTML report in a real browser."""

import json
import re

import pytest
from e2e.views import jobs

from harness import workload

pytestmark = [pytest.mark.native, pytest.mark.xdist_group("browser")]


def show(run, page, command, **options):
    """Opens the report of a job, and gives its profile."""
    result = run.job(command, "--dir", "records", **options)
    run.gpuprof("report", "--format", "html", "-o", "report.html", "records")
    page.goto((run.path / "report.html").as_uri())
    return result.profile


def column(page, section, title):
    heads = page.locator(f"#{section} th").all_text_contents()
    return page.locator(
        f"#{section} tbody td:nth-child({heads.index(title) + 1})"
    ).all_text_contents()


def test_it_shows_the_job_and_loads_nothing_else(run, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    profile = show(run, page, jobs.training(workers=2, steps=8))
    assert requests == [page.url]
    assert "simulated" in page.locator(".alert").first.text_content()
    assert (
        page.locator(".headline").first.text_content().startswith("On average, each of 2 processes")
    )
    assert len(column(page, "activity", "busy")) == 2
    assert page.locator("#advice article").count() == len(profile["advice"]) > 0
    assert page.locator("#lock-timeline rect.hold").count() == 16
    assert page.locator("#memory-timeline path.area").count() == 2
    assert column(page, "kernels", "launches") == [f"{k['launches']:,}" for k in profile["kernels"]]
    targets = [link.get_attribute("href") for link in page.locator("nav a").all()]
    assert {"#advice", "#kernels", "#regions"} <= set(targets)
    for target in targets:
        assert page.locator(target).count() == 1


def test_the_timeline_names_the_holder_and_zooms(run, page):
    script = "fork 2 { lock gpu.lock; sleep 600ms; unlock }; wait"
    profile = show(run, page, workload(script))
    holder = profile["processes"][profile["sharing"]["waits"][0]["holder"]]
    wait = max(page.locator("rect.wait").all(), key=lambda rect: rect.bounding_box()["width"])
    wait.hover()
    assert f"Holder: workload {holder['pid']}" in page.locator(".tip").text_content()

    whole = page.locator("#lock-timeline .axis").text_content()
    page.mouse.down()
    page.mouse.move(wait.bounding_box()["x"] + 10, wait.bounding_box()["y"])
    page.mouse.up()
    assert page.locator("#lock-timeline .axis").text_content() != whole
    assert page.locator("rect.hold").count() == 1
    page.get_by_text("Reset zoom").first.click()
    assert page.locator("#lock-timeline .axis").text_content() == whole


def test_the_memory_chart_tells_the_level_under_the_pointer(run, page):
    show(run, page, workload("alloc 3G; free; alloc 1G; sleep 500ms"))
    assert "peak 3 GiB" in page.locator("#memory-timeline svg").first.text_content()
    area = page.locator("#memory-timeline path.area").bounding_box()
    page.mouse.move(area["x"] + area["width"] - 20, area["y"] + area["height"] - 5)
    assert "1 GiB at" in page.locator(".tip").text_content()


def test_a_full_gpu_is_stacked_by_job_with_its_error_and_its_waiter(run, page):
    pids = jobs.crowded(run)
    run.gpuprof("report", "-o", "report.html", "records")
    page.goto((run.path / "report.html").as_uri())
    chart, tip = page.locator("#memory-timeline"), page.locator(".tip")
    assert "peak ~15 GiB of 16 GiB" in chart.text_content()
    train, serve, _ = (area.bounding_box() for area in chart.locator("path.area").all())
    floor = train["y"] + train["height"]
    capacity = floor - chart.locator("line.capacity").bounding_box()["y"]
    assert train["height"] / capacity == pytest.approx(10 / 16, abs=0.02)
    assert (floor - serve["y"]) / capacity == pytest.approx(15 / 16, abs=0.02)

    chart.locator("rect.target").hover()
    told = tip.text_content().split("\n")
    assert f"refused {pids['refused']}" in told[0]
    assert told[2].startswith(f"10 GiB: train {pids['train']} (")
    assert page.locator("#lock-timeline .strong").all_text_contents() == ["free VRAM on GPU 0"]
    page.locator("rect.wait").first.hover()
    assert f"Largest holder: train {pids['train']} (" in tip.text_content()


SECOND, HOUR = 10**9, 3600 * 10**9
NOON = 1_774_864_800 * SECOND  # of 30 March 2026 in Berlin, the day after the clocks changed


def tip_at(page, plot, share):
    """What a plot of the history says at that share of its width."""
    svg = page.locator(f"#history svg[aria-label^='{plot}']")
    svg.scroll_into_view_if_needed()
    box = svg.locator("line.grid").last.bounding_box()
    page.mouse.move(box["x"] + share * box["width"], box["y"] + 20)
    return page.locator(".tip").text_content().split("\n")


def test_the_history_has_every_launch_by_gpu_and_by_process(run, page):
    steps = "alloc 1M; repeat 11 { launch-for k 10ms 10; sync }"
    script = f"fork 2 {{ device 0; {steps} }}; fork 1 {{ device 1; {steps} }}; wait"
    profile = show(run, page, workload(script), env={"SIMCUDA_DEVICES": 2})
    data = json.loads(page.locator("#chart-data").text_content())
    drawn = sum(step[1] * step[3] for each in data["histories"] for step in each["steps"]) / SECOND
    assert drawn == pytest.approx(330, rel=1e-3)
    legend = page.locator("#history .legend > *")
    assert legend.all_text_contents() == ["GPU 0", "GPU 1"]
    assert 1 < float(tip_at(page, "GPUs busy", 0.5)[0].split()[-1]) <= 2
    legend.first.click()
    pids = [int(name.split()[1]) for name in legend.all_text_contents()]
    assert len(pids) == 2 and set(pids) < {process["pid"] for process in profile["processes"]}
    assert page.locator("#history svg.plot").count() == 3, "memory has its own chart"


def test_three_weeks_show_when_a_server_slowed_down_last_night(run, page):
    profile = run.job(workload("alloc 1G; launch k; sync")).profile
    start = NOON - 504 * HOUR

    def step(from_hour, hours, rate, busy=0.5, gib=1):
        ns = round(hours * HOUR)
        return {
            "start_epoch_ns": NOON + round(from_hour * HOUR),
            "duration_ns": ns,
            "launches": round(rate * hours * 3600),
            "busy_ns": busy and round(busy * ns),
            "held_ns": ns,
            "mean_bytes": gib << 30,
            "peak_bytes": gib << 30,
        }

    profile["processes"][0] |= {"start_epoch_ns": start, "wall_ns": 504 * HOUR}
    (memory,) = profile["memory_history"]
    memory["step_ns"] = 8 * HOUR
    memory["points"] = [{"epoch_ns": start, "live_bytes": 1 << 30, "peak_bytes": 1 << 30}]
    profile["history"][0]["steps"] = [
        step(-504, 126, 1000),
        step(-378, 126, 1000, busy=None),
        step(-126, 116, 1000),
        step(-10, 0.25, 200, busy=1),
        step(-9.75, 9.7, 1000),
        step(-0.05, 0.05, 1000, gib=3),
    ]
    (run.path / "long.json").write_text(json.dumps(profile))
    run.gpuprof(
        "report", "-o", "report.html", "long.json", env={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
    )
    page.goto((run.path / "report.html").as_uri())
    axis = page.locator("#history .axis")
    assert "Mon 9 Mar 2026CET (UTC+01:00), then CEST" in axis.text_content()
    assert tip_at(page, "Launches", 0.1)[0] == "Launches a second: 1,000"
    assert tip_at(page, "Busy", 0.4)[0] == "Busy: not measured"
    assert tip_at(page, "Busy", 0.6)[0] == "Busy: 0%"

    page.get_by_text("Last 24 hours").click()
    assert "00:00Mon 30 Mar" in axis.text_content()
    assert page.locator("#memory-timeline .axis").text_content() == axis.text_content()
    assert tip_at(page, "Launches", 14.1 / 24) == [
        "Launches a second: 200",
        "Mon 30 Mar 02:00 to 02:15 CEST (15 min)",
    ]
    page.get_by_text("Last 5 minutes").click()
    area = page.locator("#memory-timeline path.area")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    for share, gib in (0.3, 1), (0.5, 3):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] - 5)
        assert page.locator(".tip").text_content().startswith(f"{gib} GiB at Mon 30 Mar 11:5")


def test_a_lane_has_the_name_of_the_job_and_not_of_flock(run, page):
    show(run, page, ["flock", "gpu.lock", *workload("launch k")])
    _, lane = page.locator("#lock-timeline .lanes text").all_text_contents()
    assert re.fullmatch(r"workload \d+ \(.+\)", lane)


def test_the_region_tree_folds(run, page):
    show(run, page, workload("push a; push b; push c; sleep 1ms; pop; pop; pop"))
    assert column(page, "regions", "region") == ["a", "b", "c"]
    page.locator("#regions button.fold").nth(1).click()
    assert column(page, "regions", "region") == ["a", "b"]
    page.locator("#regions button.fold").nth(1).click()
    assert column(page, "regions", "region") == ["a", "b", "c"]


def test_ten_thousand_kernels_sort_and_filter(run, page):
    script = "repeat 10000 { launch k%i }; launch k77 999; launch k9000 98; sync"
    show(run, page, workload(script), env={"SIMCUDA_CLOCK": "instant", "SIMCUDA_LOG": None})
    kernels = page.locator("#kernels")
    assert kernels.get_by_role("status").text_content() == "25 of 10,000 rows"
    kernels.get_by_role("button", name="launches").click()
    assert column(page, "kernels", "launches")[:3] == ["1,000", "99", "1"]
    kernels.get_by_role("button", name="kernel").click()
    assert column(page, "kernels", "kernel")[9:12] == ["k9", "k10", "k11"]
    kernels.get_by_role("button", name="kernel").click()
    assert column(page, "kernels", "kernel")[0] == "k9999"
    kernels.get_by_text("Show more").click()
    assert kernels.locator("tbody tr").count() == 275
    kernels.get_by_placeholder("Filter").fill("K432")
    assert column(page, "kernels", "kernel") == [f"k{n}" for n in (*range(4329, 4319, -1), 432)]


def test_a_click_shows_a_whole_name(run, page):
    profile = show(run, page, workload(f"launch {jobs.ADD}"))
    page.locator("#kernels td.name").click()
    assert column(page, "kernels", "kernel") == [profile["kernels"][0]["demangled"]]


def brightness(page, name):
    colour = page.evaluate(f"getComputedStyle(document.body).{name}")
    return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 765


def test_light_and_dark_follow_the_system_and_the_button(run, page):
    page.emulate_media(color_scheme="dark")
    show(run, page, workload("launch k"))
    assert brightness(page, "backgroundColor") < 0.2 < 0.8 < brightness(page, "color")
    page.locator("#theme").click()
    assert brightness(page, "color") < 0.2 < 0.8 < brightness(page, "backgroundColor")


def test_it_reads_without_scripts(run, browser):
    with browser.new_context(offline=True, java_script_enabled=False) as context:
        page = context.new_page()
        show(run, page, workload("repeat 100 { launch k%i }"))
        assert len(column(page, "kernels", "kernel")) == 25
        assert page.locator("#kernels .more").text_content() == "75 more rows need JavaScript."


def test_it_fits_a_phone(run, page):
    page.set_viewport_size({"width": 380, "height": 800})
    show(run, page, jobs.training(workers=2, steps=2))
    assert page.locator("#kernels table").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_hostile_names_stay_text(run, page):
    show(run, page, jobs.hostile(run.path))
    names = jobs.SHOWN.values()
    assert set(column(page, "kernels", "kernel")) == {f"K{name}" for name in names}
    assert set(column(page, "regions", "region")) == {f"R{name}" for name in names}
    locks = set(page.locator("#lock-timeline svg .strong").all_text_contents())
    assert locks == {f"gpu{jobs.as_file_name(name)}" for name in names}
    assert page.locator("h1").text_content().startswith(jobs.as_file_name(jobs.SHOWN["markup"]))
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
