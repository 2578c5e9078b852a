"""The default report of real PyTorch, as its reader gets it."""

from harness.frameworks import PROGRAMS, assert_brief, python


def line_of(words):
    lines = (PROGRAMS / "train.py").read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if words in line)
    return f"train.py:{number}"


def test_a_slow_loaders_line_heads_the_report(run):
    """The loader is so slow that a loaded machine's own pauses cannot outweigh it."""
    flags = ["--steps", 12, "--warm-up", 2, "--load-ms", 1000, "--extra-syncs"]
    result = run.job(python("train.py", *flags), "--window", "profiler")
    assert_brief(run, result)
    report = result.stderr[result.stderr.index("gpuprof report") :]
    head, tables = (" ".join(part.split()) for part in report.split("[GpuProfiler]"))
    sentences, first_advice, *_ = head.split("Advice: ")

    step = result.profile["totals"]
    assert f"with {step['launches'] // 10} launches and {step['syncs'] // 10} syncs." in sentences
    loop = line_of("in enumerate(loader)")
    assert first_advice.startswith("The GPU waits for data")
    assert f"{loop}, in main" in first_advice
    assert tables.split("│ host away │ ")[1].startswith(f"{loop}, in main │")
    assert f"│ sync │ {line_of('.norm().item()')}, in step │ 270 │" in tables
    assert "│ copy<" in tables
