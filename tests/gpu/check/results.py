"""Verdicts, and the folder that they go to as they come.

The folder has four files however many checks run, so that it is easy to bring back from a machine.
"""

import contextlib
import json
import shutil
import sys
import zipfile
from collections import namedtuple

OK, WRONG, MEASURED, NOT_JUDGED = "ok", "WRONG", "measured", "not judged"
# A check may also end so: a program crashed or hung; a piece is missing, or nothing was compared;
# there was no time for it; its framework is not installed.
FAILED, INCOMPLETE, NOT_RUN, ABSENT = "FAILED", "incomplete", "not run", "absent"
AGREES, DISAGREES, MISSING, NO_GPU = 0, 1, 2, 77

Row = namedtuple("Row", "what truth figure verdict note")
Row.__new__.__defaults__ = ("",)
Outcome = namedtuple("Outcome", "verdict why")


class Stop(Exception):
    """Ends a check with this outcome."""

    def __init__(self, verdict, why):
        super().__init__(why)
        self.outcome = Outcome(verdict, why)


def exit_status(verdicts, simulated, chosen_by_name):
    if verdicts & {WRONG, FAILED}:
        return DISAGREES
    if simulated:
        return NO_GPU
    enough = {OK, MEASURED} if chosen_by_name else {OK, MEASURED, ABSENT}
    return AGREES if verdicts <= enough and verdicts - {ABSENT} else MISSING


def last_word(status, verdicts, simulated):
    if simulated:
        found = "found a fault" if status == DISAGREES else "found no fault"
        return f"This rehearsal on the simulated driver {found}. No GPU was checked."
    if status == AGREES:
        return "Passed: gpuprof agrees with CUPTI." if OK in verdicts else "Nothing was compared."
    return "FAILED." if status == DISAGREES else "Incomplete: not all of the checks could be made."


class Results:
    """Adds to what the folder has. `setting` says what was checked, and on what."""

    def __init__(self, folder, setting):
        self._folder = folder
        self._setting = setting
        self._rows = []
        self._mark = "simulated| " if setting["simulated"] else ""

    def say(self, text=""):
        lines = "".join(f"{self._mark}{line}\n" for line in text.split("\n"))
        # A program's last words may be anything, and the terminal's encoding too.
        lines = "".join(each if " " <= each <= "~" or each == "\n" else "?" for each in lines)
        with open(self._folder / "report.txt", "a") as report:
            report.write(lines)
        # The folder matters more than a connection that has dropped.
        with contextlib.suppress(OSError):
            sys.stdout.write(lines)
            sys.stdout.flush()

    def heading(self, truth, figure):
        self.say(f"  {'':<10} {truth:>13} {figure:>13}")

    def add(self, rows):
        for row in rows:
            self._rows.append(row)
            truth, figure = ("-" if each is None else each for each in (row.truth, row.figure))
            note = f"  ({row.note})" if row.note else ""
            self.say(f"  {row.verdict:<10} {truth:>13} {figure:>13}  {row.what:.90}{note}")

    @property
    def rows(self):
        """Those of the check that is running."""
        return list(self._rows)

    def finish(self, check, outcome, seconds):
        entry = dict(check=check, **outcome._asdict(), seconds=round(seconds, 1), **self._setting)
        entry["rows"] = [row._asdict() for row in self._rows]
        self._rows = []
        with open(self._folder / "results.jsonl", "a") as results:
            results.write(json.dumps(entry) + "\n")
        self.say(f"{check}: {outcome.verdict} after {seconds:.0f} s. {outcome.why}".rstrip())

    def keep(self, name, files):
        """Puts files in accounts.zip, which is replaced whole so that a kill cannot spoil it."""
        archive, draft = self._folder / "accounts.zip", self._folder / ".accounts.zip"
        draft.write_bytes(b"")
        if archive.exists():
            shutil.copyfile(archive, draft)
        with zipfile.ZipFile(draft, "a", zipfile.ZIP_DEFLATED) as accounts:
            name = f"{'simulated-' * self._setting['simulated']}{name}.{len(accounts.namelist())}"
            for path in files:
                accounts.write(path, f"{name}/{path.parent.name}/{path.name}")
        draft.replace(archive)

    def settled(self):
        """The checks whose latest result, in this same setting, needs no second run."""
        path, latest = self._folder / "results.jsonl", {}
        for line in path.read_text(errors="replace").splitlines() if path.exists() else []:
            # A kill may have cut a line short.
            with contextlib.suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if all(entry[key] == value for key, value in self._setting.items()):
                    latest[entry["check"]] = entry["verdict"]
        return {check: verdict for check, verdict in latest.items() if verdict in (OK, MEASURED)}
