"""Profiles of PyTorch programs, which take too long to start to be run afresh for each trial."""

import itertools
import random

from trials import gpuprof

from harness import frameworks


def recorded(folder, name, flags, command, files, env=None):
    """The profile `name` of Python with these arguments. Each has a checkout of its own."""
    checkout = folder / name
    profile = checkout / "profile.json"
    if not (checkout / "stdout").exists():
        checkout.mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            (checkout / file).write_text(text)
        arguments = ["run", *flags, "--json", profile, "--", frameworks.PYTHON, *command]
        env = frameworks.variables(folder / "cache") | (env or {})
        (checkout / "stdout").write_text(gpuprof(*arguments, env=env, cwd=checkout))
    return profile


def drawn(count, olds, news):
    """Pairs of one of each. None comes twice until all have come."""
    pairs = [(old, new) for old, new in itertools.product(olds, news) if old != new]
    random.Random(1).shuffle(pairs)
    return itertools.islice(itertools.cycle(pairs), count)


def with_lines_moved(source, seed):
    """As after other edits: comments and blank lines come in before some statements."""
    chance = random.Random(seed)
    lines = ["# moved"] * chance.randint(1, 5)
    for line in source.splitlines():
        lines += ["", "# moved"][: chance.choice((0, 0, 0, 1, 2))] + [line]
    return "\n".join(lines) + "\n"


def with_line(source, after, statement):
    """Adds the statement after the only line that holds `after`."""
    (line,) = (each for each in source.splitlines(keepends=True) if after in each)
    indent = line[: len(line) - len(line.lstrip())]
    return source.replace(line, f"{line}{indent}{statement}\n")


def line_number(source, statement):
    return 1 + [line.strip() for line in source.splitlines()].index(statement)
