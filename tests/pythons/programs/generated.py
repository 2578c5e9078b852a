"""Makes, runs and drops functions that differ a little, so that each takes the last's addresses."""

import gc
import random
import sys

import cuda

cuda.start()
chance = random.Random(int(sys.argv[1]))
addresses = set()
ROUNDS = 500
gc.freeze()
for _ in range(ROUNDS):
    name = chance.choice("fgh")
    lines = [""] * chance.randrange(3) + [f"def {name}():"]
    for _ in range(2):
        lines += [""] * chance.choice((0, 1, 2, 200)) + ["    cuda.sync()"]
    is_users = chance.random() < 0.8
    # Paths of one length, whose author differs too.
    folder = "/opt/home-projects/torch" if is_users else "/opt/site-packages/torch"
    scope = {"cuda": cuda}
    exec(compile("\n".join(lines), f"{folder}/{chance.choice('abc')}.py", "exec"), scope)
    function = scope.pop(name)
    addresses.add(id(function.__code__))
    where = function() or cuda.here()
    if not is_users:
        cuda.notes[-2:] = [("sync", where, 0)] * 2
    del function
    # A free-threaded build frees code only then.
    gc.collect()
assert len(addresses) < ROUNDS / 2, "few addresses were used again"
cuda.tell()
