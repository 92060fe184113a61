"""What the programs that write seeds share."""

import struct
import sys
from pathlib import Path

SEPARATOR = b"\n--\n"
FOLDER = Path(sys.argv[1]).absolute()


def save(name, *parts):
    (FOLDER / name).write_bytes(SEPARATOR.join(
        part.encode() if isinstance(part, str) else part for part in parts))


def eh_frame(distance, code_bytes, instructions, augmentation=b"zR"):
    """An x86-64 .eh_frame with one entry, for code that starts `distance` bytes before it."""
    def record(body):
        return struct.pack("<I", len(body)) + body

    common = record(bytes(4) + b"\1" + augmentation + b"\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1")
    header = struct.pack("<IiIB", len(common) + 4, -distance - len(common) - 8, code_bytes, 0)
    return common + record(header + instructions) + bytes(4)
