"""Finds no room in a ledger twice, and then reserves some."""

import fcntl
import time

with open("gpu.json", "w") as ledger:
    ledger.write("{}")
for attempt in range(3):
    with open("gpu.json", "r+") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)  # room
        ledger.read()
        if attempt == 2:
            ledger.write(" ")
    time.sleep(0.01)
