"""A pytest suite on PyTorch, with the plugin. No two profiles have the tests in one order."""

from pool import drawn, line_number, recorded, with_line, with_lines_moved
from trials import IS_ALWAYS_CAUGHT, PASSES, Trial, check

from harness import ROOT, frameworks

SOURCE = (frameworks.PROGRAMS / "suite_tests.py").read_text()
PLUGIN = {"pytest_gpuprof.py": (ROOT / "shim/api/pytest_gpuprof.py").read_text(), "pytest.ini": ""}
RUNS = 3
ITEM = "batch(1)[0, 0].item()"
ITEM_PLACES = {
    "test_inference": "scores.sum().item()",
    "test_large_batch": "rows = 64 if",
    "test_backward": "assert layer.weight.grad",
    "test_loader": "data = TensorDataset",
    "TestTable::test_metrics": "table[0].item()",
}


def record(folder, name, source, changes="", runs=RUNS):
    command = ["-m", "pytest", "-p", "pytest_gpuprof"]
    env = {"SUITE_ORDER": name, "SUITE_CHANGES": changes}
    files = PLUGIN | {"test_gpu.py": source}
    return recorded(folder, f"suite-{name}", [f"--repeat={runs}"], command, files, env)


def trials(folder, options):
    if options.quick:
        old, new = (record(folder, f"quick-{i}", SOURCE, runs=1) for i in range(2))
        yield Trial(("pytest", "check", "Tests reordered"), PASSES, check([old], [new]), ("syncs",))
        return
    orders = [
        record(folder, f"order-{i}", with_lines_moved(SOURCE, i))
        for i in range(2 * options.series + 1)
    ]
    grown = [record(folder, f"added-{i}", SOURCE, "add") for i in range(2 * options.series)]
    for name, news in ("Tests reordered, and lines moved", orders), ("A test added too", grown):
        for old, new in drawn(options.trials, orders, news):
            yield Trial(("pytest", "check", name), PASSES, check([old], [new]), ())

    items = []
    for i, (test, place) in enumerate(2 * list(ITEM_PLACES.items())):
        source = with_lines_moved(with_line(SOURCE, place, ITEM), -i)
        new = record(folder, f"item-{i}", source, "add" if i % 2 else "")
        items.append((new, f"region[test_gpu.py::{test}].syncs", line_number(source, ITEM)))
    row = ("pytest", "check", "One more `.item()` too")
    for old, (new, metric, line) in drawn(options.trials, orders, items):
        yield Trial(row, IS_ALWAYS_CAUGHT, check([old], [new]), (metric,), ("test_gpu.py", line))
