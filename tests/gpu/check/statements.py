"""Reads what a program says of itself, in lines of the form `says KEY VALUE`.

loop_ns         how long its loop took; said last, so it also shows that the program finished
result          what it computed, which a profiler must not change
absent, unfit   why it cannot run on a GPU; why its run shows nothing
A/B/C           what the profile must have at that place, such as regions/step/calls
least/A/B/C     the least that the profile may have there
"""

import re


def read_statements(output):
    lines = re.findall(r"^says (\S+) (.+)$", output, re.MULTILINE)
    return {key: int(text) if re.fullmatch(r"-?[0-9]+", text) else text for key, text in lines}


def look_up(profile, place):
    """The value at a place such as kernels/gemm/launches, where a list is searched by name."""
    value = profile
    for step in place.split("/"):
        if isinstance(value, list):
            named = [entry for entry in value if entry["name"] == step]
            value = named[0] if len(named) == 1 else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value
