"""Reads the zstd and msgpack of a channel's indexes, for which Python brings no modules."""

import ctypes
from io import BytesIO
from typing import Any

LIBZSTD = ctypes.CDLL("libzstd.so.1")
LIBZSTD.ZSTD_decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2
LIBZSTD.ZSTD_decompress.restype = ctypes.c_ssize_t

CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
# For each first byte: the kind, and the size or value if the byte holds that too.
SHORT = {first + number: (kind, number) for kind, first, count in (
    ("int", 0x00, 128), ("map", 0x80, 16), ("array", 0x90, 16), ("str", 0xA0, 32))
    for number in range(count)}
# Otherwise: the kind, and how many further bytes hold it.
LONG = {first + step: (kind, width) for kind, first, widths in (
    ("bin", 0xC4, (1, 2, 4)), ("int", 0xCC, (1, 2, 4, 8)), ("str", 0xD9, (1, 2, 4)),
    ("array", 0xDC, (2, 4)), ("map", 0xDE, (2, 4))) for step, width in enumerate(widths)}


def unzstd(packed: bytes) -> bytes:
    room = ctypes.create_string_buffer(1 << 18)
    size = LIBZSTD.ZSTD_decompress(room, len(room), packed, len(packed))
    if size < 0:
        raise ValueError("not a zstd frame of at most 256 KiB")
    return room[:size]


def read_value(stream: BytesIO) -> Any:
    """Bytes come back as hex digits. No index of ours has floats or negative numbers."""
    first = ord(stream.read(1))
    if first in CONSTANTS:
        return CONSTANTS[first]
    kind, number = SHORT.get(first) or LONG[first]
    if first in LONG:
        number = int.from_bytes(stream.read(number), "big")
    match kind:
        case "map":
            return {read_value(stream): read_value(stream) for _ in range(number)}
        case "array":
            return [read_value(stream) for _ in range(number)]
        case "str":
            return stream.read(number).decode()
        case "bin":
            return stream.read(number).hex()
    return number


def unpack(content: bytes) -> Any:
    """The value in a .msgpack.zst file."""
    return read_value(BytesIO(unzstd(content)))
