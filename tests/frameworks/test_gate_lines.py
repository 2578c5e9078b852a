"""On the real PyTorch, the gate names one more .item() among lines that have moved."""

from harness import frameworks, pythons


def test_one_more_item_is_named_and_annotated(run):
    old = (frameworks.PROGRAMS / "train.py").read_text()
    backward = '        with self.range("backward"):\n'
    new = "# Moved.\n\n\n" + old.replace(backward, f"        loss.item()  # added\n{backward}")
    new = new.replace("def step", "def advance").replace("trainer.step", "trainer.advance")
    for name, source in (("old", old), ("new", new)):
        (run.path / name).mkdir()
        (run.path / name / "train.py").write_text(source)
        command = [frameworks.PYTHON, f"{name}/train.py", "--steps=8", "--layers=1", "--workers=0"]
        run.gpuprof("run", "--window=profiler", "--json", f"{name}.json", "--", *command)
    line = pythons.marked(run.path / "new/train.py", "added")
    env = {"GITHUB_WORKSPACE": run.path / "new", "GITHUB_STEP_SUMMARY": None, "LD_PRELOAD": None}
    arguments = ["check", "--format=github", "--baseline=old.json", "new.json"]
    text = run.gpuprof(*arguments, env=env, status=1).stdout
    assert f"Where:\n  - train.py:{line}, in advance: 3 new syncs\n\n" in text
    located = [each for each in text.splitlines() if each.startswith("::error file=")]
    assert [each.split(",title=")[0] for each in located] == [f"::error file=train.py,line={line}"]
