"""A record folder, with the jobs that write it, its service and what `gpuprof usage` says of it."""

import json
import signal
import sqlite3
from contextlib import closing

from .build import workload
from .runner import wait_until

FIGURES = ("held_ns", "busy_ns", "launches", "peak_bytes", "waited_ns", "blocked_others_ns")


class Watched:
    def __init__(self, run, name="records"):
        self.run = run
        self.path = run.path / name
        self.path.mkdir(exist_ok=True)
        self.database = self.path / "usage.db"

    def job(self, script, name=None, env=None, **options):
        """Runs a workload script, or any command, with the preload. `name` is its program's."""
        command = workload(script) if isinstance(script, str) else script
        if name:
            link = self.run.path / name
            if not link.exists():
                link.symlink_to(command[0])
            command = [link, *command[1:]]
        variables = {"GPUPROF_DIR": self.path, **(env or {})}
        return self.run.preloaded(command, json=False, env=variables, **options)

    def started(self, script, name=None, **options):
        """A job in the background, once it has printed "ready"."""
        return self.job(script, name, background=True, **options).wait_for("ready")

    def once(self, *flags, **options):
        return self.run.gpuprof("watch", "--once", *flags, self.path, **options)

    def service(self, *flags, **options):
        arguments = ["watch", "--every", "20ms", *flags, self.path]
        return self.run.gpuprof(*arguments, background=True, **options)

    def usage(self, *flags, by="program"):
        """The figures of each row, by its name."""
        result = self.run.gpuprof("usage", "--format", "json", "--by", by, *flags, self.path)
        rows = json.loads(result.stdout)["rows"]
        return {row[by]: {figure: row[figure] for figure in FIGURES} for row in rows}

    def records(self):
        return sorted(self.path.glob("*.gpuprof"))

    def hidden(self):
        return sorted(self.path.glob(".kept-*"))

    def connect(self):
        return sqlite3.connect(f"file:{self.database}?mode=ro&readonly_shm=1", uri=True)

    def ask(self, query):
        """The first value that a query gives."""
        with closing(self.connect()) as connection:
            return connection.execute(query).fetchone()[0]

    def await_rounds(self, count=2):
        """Waits for that many more rounds to end. The first may have begun already."""

        def last_round():
            try:
                return self.ask("SELECT round_ns FROM service")
            except sqlite3.Error:
                return None

        rounds = {last_round(), None}
        wanted = len(rounds) + count
        wait_until(lambda: rounds.add(last_round()) or len(rounds) >= wanted, "rounds")


def stop(service):
    """Ends a service as systemd does, and gives the lines of its messages."""
    return service.kill(signal.SIGTERM).finish().stderr.splitlines()


def assert_same_usage(got, wanted, slack_ns=1000):
    assert got.keys() == wanted.keys()
    for name, row in wanted.items():
        for figure, value in row.items():
            slack = slack_ns if figure.endswith("_ns") else 0
            other = got[name][figure]
            assert other == value or abs(other - value) <= slack, (name, figure, other, value)
