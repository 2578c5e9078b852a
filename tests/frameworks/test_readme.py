"""The report that opens the README is what `scripts/demo --pytorch` prints, but for its times."""

import re

from harness import BUILD, ROOT


def test_the_readmes_counts_lines_and_labels_are_the_demos(run):
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    variables = {"BUILD_DIR": BUILD, "LD_PRELOAD": None, "GPUPROF_DETAIL": "full"}
    made = run.bare([ROOT / "scripts/demo", "--pytorch"], env=variables, timeout=280).stderr
    for pattern in (
        r"with \d+ launches and \d+ syncs",
        r"Advice: The GPU waits for data",  # Which of its lines has half depends on the load.
        r"│ sync +│ train\.py:\d+",
        r"Kernels \([\d,]+ launches",
        r"(?m)^│ \w+<[^│]*│ +[\d,]+ │",
    ):
        wanted, got = ({" ".join(x.split()) for x in re.findall(pattern, t)} for t in (shown, made))
        assert wanted and wanted <= got, made
