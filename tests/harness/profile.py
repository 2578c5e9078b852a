"""Loads profiles, and judges them against the schema and the truth."""

import functools
import json
import subprocess
from pathlib import Path

import jsonschema_rs

from .build import program


@functools.cache
def _validator():
    schema = json.loads(subprocess.check_output(program("core/print-schema")))
    return jsonschema_rs.validator_for(schema)


def load_profile(path):
    profile = json.loads(Path(path).read_text(encoding="utf-8"))
    _validator().validate(profile)
    return profile


def kernel(profile, name):
    """The one entry of "kernels" with this name."""
    found = [entry for entry in profile["kernels"] if entry["name"] == name]
    assert len(found) == 1, f"{name} among {[entry['name'] for entry in profile['kernels']][:20]}"
    return found[0]


def missed(profile, words=""):
    """The sum of the counts under "missed" whose text has these words."""
    return sum(entry["count"] for entry in profile["missed"] if words in entry["what"])


def losses(profile):
    """The entries under "missed" that make a count too low."""
    return [entry for entry in profile["missed"] if entry["incomplete"]]


def _launch_counts(entries):
    counts = {name: (each["launches"], each["replayed_launches"]) for name, each in entries}
    return {name: pair for name, pair in counts.items() if any(pair)}


def assert_matches_truth(profile, truth, ignore=()):
    """Counts and bytes equal the driver's log, and no rule of the driver's was broken.

    `ignore` names keys of "totals", or "kernels", "copies" or "violations".
    """
    assert truth.events, "the driver logged nothing"
    expected = {key: value for key, value in truth.totals.items() if key not in ignore}
    if len(truth.paths) > 1 and "peak_bytes" in expected:
        # The logs do not say which peaks came at one time.
        largest = expected.pop("peak_bytes")
        assert largest <= profile["totals"]["peak_bytes"] <= truth.summed_peak_bytes
    assert {key: profile["totals"][key] for key in expected} == expected

    if "kernels" not in ignore:
        seen = _launch_counts((entry["name"], entry) for entry in profile["kernels"])
        assert seen == _launch_counts(truth.kernels.items())
    if "copies" not in ignore:
        copies = profile["copies"]
        seen = {way: {key: copies[way][key] for key in ("count", "bytes")} for way in truth.copies}
        assert seen == truth.copies
    if "violations" not in ignore:
        assert truth.violations == []
