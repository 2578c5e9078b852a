"""Random launches and waits on many streams, threads and devices, beside a model of the queues."""

import random
from collections import Counter, defaultdict

import pytest

from harness import program

SEEDS = range(6)


class Model:
    """Writes the input of cuda/queues, and keeps the launches that no wait has confirmed."""

    def __init__(self, seed, devices, streams):
        self.random = random.Random(seed)
        self.places = [(device, stream) for device in range(devices) for stream in range(streams)]
        self.lines = []
        self.launched = defaultdict(list)
        self.confirmed = Counter()
        self.events = {}

    def say(self, verb, place, what=0, count=0):
        on_thread = int(self.random.random() < 0.2)
        self.lines.append(f"{verb} {on_thread} {place[0]} {place[1]} {what} {count}\n")

    def launch(self, place, kernel):
        count = self.random.choice([1, 1, 2, 30])
        self.say("launch", place, kernel, count)
        self.launched[place] += [f"k{kernel}"] * count

    def stream_sync(self, place):
        self.say("stream-sync", place)
        self.confirmed[place] = len(self.launched[place])

    def sync(self, place):
        self.say("sync", place)
        for other in self.places:
            if other[0] == place[0]:
                self.confirmed[other] = len(self.launched[other])

    def renew(self, place):
        """The new stream gets the old one's handle."""
        self.stream_sync(place)
        if place[1]:
            self.say("renew", place)

    def record(self, place):
        event = self.random.randrange(4)
        self.say("record", place, event)
        self.events[place[0], event] = place, len(self.launched[place])

    def event_sync(self, place):
        event = self.random.randrange(4)
        if recorded := self.events.get((place[0], event)):
            self.say("event-sync", place, event)
            self.confirmed[recorded[0]] = max(self.confirmed[recorded[0]], recorded[1])

    def play(self, kernel_for, others):
        for step in range(600):
            # The second half of the places, and so any second device, comes into use late.
            place = self.random.choice(self.places[: len(self.places) // (1 + (step < 200))])
            if self.random.random() < 0.75:
                self.launch(place, kernel_for(place))
            else:
                self.random.choice(others)(place)

    def queued(self):
        return Counter(
            name
            for place, names in self.launched.items()
            for name in names[self.confirmed[place] :]
        )

    def reported(self, run):
        env = {"SIMCUDA_CLOCK": "instant", "SIMCUDA_DEVICES": 2}
        script = "".join(self.lines)
        result = run.job([program("cuda/queues")], env=env, input=script, status=137)
        launches = {kernel["name"]: kernel["launches"] for kernel in result.profile["kernels"]}
        assert launches == {name: row["launches"] for name, row in result.truth.kernels.items()}
        (process,) = result.profile["processes"]
        return Counter({entry["name"]: entry["launches"] for entry in process["queued"]})


@pytest.mark.parametrize("seed", SEEDS)
def test_kernels_that_keep_to_their_streams_are_queued_exactly(run, seed):
    model = Model(seed, devices=1 + seed % 2, streams=4)
    model.play(model.places.index, [*[model.stream_sync] * 4, model.renew, model.sync])
    assert model.queued()
    assert model.reported(run) == model.queued()


@pytest.mark.parametrize("seed", SEEDS)
def test_no_wait_confirms_a_launch_that_it_did_not_wait_for(run, seed):
    model = Model(seed, devices=2, streams=(2, 4, 40)[seed % 3])
    waits = [model.stream_sync, model.renew, model.record, model.event_sync]
    model.play(lambda _: model.random.randrange(30), [*waits * 5, model.sync])
    assert model.queued()
    launched = Counter(name for names in model.launched.values() for name in names)
    assert model.queued() <= model.reported(run) < launched

    model.sync((0, 0))
    model.sync((1, 0))
    assert not model.reported(run)


def test_the_default_stream_is_that_of_the_current_context(run):
    model = Model(0, devices=2, streams=1)
    model.lines = ["launch 0 0 0 0 20\n", "sync 0 0 0 0 0\n", "launch 0 1 0 0 3\n"]
    model.lines += ["launch 0 1 0 0 3\n", "stream-sync 0 0 0 0 0\n"]
    assert model.reported(run) == {"k0": 6}
