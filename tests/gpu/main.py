"""Compares gpuprof with CUPTI on a GPU, and measures what the simulated driver assumes.

Exits 0 if all agrees, 1 if not, 2 if something is missing, and 77 if there is no GPU.
docs/gpu-check.md has the rest.
"""

# This and check/ need only Python's own library, and run on 3.6, which older clusters have.
import argparse
import fnmatch
import signal
import sys
from pathlib import Path

from check.checks import CHECKS
from check.results import MISSING
from check.visit import visit


def seconds(text):
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0")
    return float(text)


def checks_named(text):
    chosen = []
    for glob in text.split(","):
        found = [check for check in CHECKS if fnmatch.fnmatchcase(check.name, glob)]
        if not found:
            raise argparse.ArgumentTypeError(f"no check is called '{glob}'; --list names them")
        chosen += [check for check in found if check not in chosen]
    return chosen


def existing_file(text):
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    # Not resolved: a virtual environment's Python is a link.
    return Path(text).absolute()


def parse_options():
    parser = argparse.ArgumentParser("gpu-check", description=__doc__, allow_abbrev=False)

    def option(name, value, kind, meaning, default=None):
        parser.add_argument(name, metavar=value, type=kind, help=meaning, default=default)

    def switch(name, meaning):
        parser.add_argument(name, action="store_true", help=meaning)

    option("--out", "FOLDER", Path, "where results go (build/gpu-check)")
    option("--budget", "SECONDS", seconds, "for the whole run (540)", 540)
    option("--timeout", "SECONDS", seconds, "for each run of a program (30; 150 for Python's)")
    option("--only", "GLOB,...", checks_named, "the checks to run, in this order")
    option("--skip", "GLOB,...", checks_named, "the checks to leave out", [])
    option("--python", "FILE", existing_file, "the Python that has the frameworks (python3)")
    option("--library", "FILE", existing_file, "a libgpuprof.so to check, instead of building one")
    switch("--resume", "keep the checks that the folder shows to be ok or measured")
    switch("--list", "name the checks, most valuable first")
    switch("--compile-only", "build what the checks need in build/gpu-check/built; needs no GPU")
    switch("--rehearse", "run on the simulated driver, which never exits 0")
    options = parser.parse_args()
    options.checks = [check for check in options.only or CHECKS if check not in options.skip]
    if not options.checks:
        parser.error("--skip leaves no check to run")
    return options


def main():
    options = parse_options()
    if options.list:
        for check in options.checks:
            print(f"{check.name:<24} {check.about}")
        return 0
    # Each of these then ends the running program, and leaves a summary.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        return visit(options)
    except (OSError, KeyboardInterrupt) as error:
        print(f"gpu-check: {str(error) or 'interrupted'}", file=sys.stderr)
        return MISSING


if __name__ == "__main__":
    sys.exit(main())
