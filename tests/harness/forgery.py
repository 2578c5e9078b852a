"""Changes a record's bytes, as a hostile user could. include/record has the layout."""

import struct
from pathlib import Path

SEGMENT_BYTES = 65536
NAME, THREAD, PROCESS, DEVICE = 2, 4, 0x100, 0x206
_FIELDS = {
    "origin_ns": (None, 16, "Q"),
    "origin_epoch_ns": (None, 24, "Q"),
    "size_bytes": (None, 40, "Q"),
    "end_ns": (None, 48, "Q"),
    "end": (None, 56, "I"),
    "pid": (None, 68, "i"),
    "start_ns": (PROCESS, 8, "Q"),
    "start_jiffies": (PROCESS, 16, "Q"),
    "uid": (PROCESS, 36, "I"),
    "host": (PROCESS, 64, "72s"),
    "boot_id": (PROCESS, 136, "40s"),
    "run_id": (PROCESS, 176, "256s"),
}


def entry(kind, body=b""):
    size = -(-(8 + len(body)) // 64) * 64
    return struct.pack("<IHH", size, kind, 0) + body.ljust(size - 8, b"\0")


def name_entry(number, text):
    return entry(NAME, struct.pack("<II", number, len(text)) + text + b"\0")


class Forgery:
    def __init__(self, path):
        self.data = bytearray(Path(path).read_bytes())

    def offsets(self, kind):
        segment = 0
        while segment < len(self.data):
            end = segment + struct.unpack_from("<I", self.data, segment + 12)[0]
            at = segment + 64
            while at < end and (head := struct.unpack_from("<IH", self.data, at))[0]:
                if head[1] == kind:
                    yield at
                at += head[0]
            segment = end

    def _place(self, field):
        kind, offset, form = _FIELDS[field]
        return "<" + form, (next(self.offsets(kind)) if kind else 64) + offset

    def __getitem__(self, field):
        form, at = self._place(field)
        return struct.unpack_from(form, self.data, at)[0]

    def set(self, **fields):
        for field, value in fields.items():
            form, at = self._place(field)
            struct.pack_into(form, self.data, at, value)
        return self

    def add(self, entries):
        """Appends a segment that has them."""
        size = -(-(64 + len(entries)) // SEGMENT_BYTES) * SEGMENT_BYTES
        head = struct.pack("<8sIIQ", b"GPUPROF\n", 1, size, len(self.data)).ljust(64, b"\0")
        self.data += (head + entries).ljust(size, b"\0")
        return self.set(size_bytes=len(self.data))

    def write(self, path):
        path.write_bytes(self.data)
        return path
