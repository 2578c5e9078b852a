"""Reads Prometheus's text format."""

import re

SAMPLE = re.compile(r"^gpuprof_(\w+)\{(.*)\} (\S+)$", re.M)
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
COUNTER = re.compile(r"_(total|bucket|sum|count)$")


class Metrics:
    """`samples` maps (the name after gpuprof_, the labels as they are written) to the value."""

    def __init__(self, text):
        self.text = text
        found = SAMPLE.findall(text)
        self.samples = {(name, labels): float(value) for name, labels, value in found}
        assert len(self.samples) == len(found), "a series is there twice"

    def select(self, wanted, **having):
        """(labels, value) for each series of that name with those labels."""
        chosen = []
        for (name, written), value in self.samples.items():
            if name == wanted:
                labels = {k: re.sub(r"\\(.)", r"\1", each) for k, each in LABEL.findall(written)}
                if having.items() <= labels.items():
                    chosen.append((labels, value))
        return chosen

    def total(self, name, **having):
        """None where there is no such series."""
        chosen = self.select(name, **having)
        return sum(value for _, value in chosen) if chosen else None

    def by(self, key, name, **having):
        sums = {}
        for labels, value in self.select(name, **having):
            sums[labels[key]] = sums.get(labels[key], 0) + value
        return sums

    def fallen_since(self, earlier):
        """The counters that are lower than they were, or gone."""
        return [
            series
            for series, value in earlier.samples.items()
            if COUNTER.search(series[0]) and self.samples.get(series, -1) < value
        ]
