"""A text file's bytes as UTF-8."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

import charset_normalizer
import numpy as np

from fourfold.core.errors import DataError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE = 1 << 18


def utf8_blocks(path: Path, encoding: str | None, size: int) -> Iterator[bytes]:
    """Whole lines, about `size` bytes at a time."""
    try:
        with path.open("rb") as file:
            for block in _whole_lines(_as_utf8(file, encoding, size)):
                if b"\0" in block:
                    raise UnicodeError
                yield block.removeprefix(BOM_UTF8)
    except UnicodeError:
        raise DataError(
            f"it is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Set `encoding`, or give the file the extension of its format."
        ) from None
    except LookupError:
        raise DataError(f"there is no encoding {encoding!r}. Correct `encoding`.") from None


def with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    begun: list[bytes] = []
    for block in blocks:
        # A block's last return may be the first half of a line end.
        if end := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
            yield b"".join([*filter(None, begun), block[:end]])
            begun = []
        begun.append(block[end:])
    if last := b"".join(begun):
        yield last + b"\n"


def _as_utf8(file: BinaryIO, encoding: str | None, size: int) -> Iterator[bytes]:
    # The first block is short, because the search for the header goes through it alone.
    block = _to_line_end(file, min(size, _SAMPLE))
    while block and not encoding and block.isascii():  # which says nothing of the encoding
        yield block
        block = _to_line_end(file, size)
    if block:
        start = file.tell() - len(block)
        encoding = encoding or _encoding(block + file.readline())
        file.seek(start)
        with TextIOWrapper(file, encoding, newline="\n") as text:
            while decoded := text.read(size):
                yield decoded.encode()


def _to_line_end(file: BinaryIO, size: int) -> bytes:
    """A block that ends with a line is passed on without a copy."""
    start = file.tell()
    file.seek(start + size)
    size += len(file.readline(size))
    file.seek(start)
    return file.read(size)


def _encoding(text: bytes) -> str:
    """From some lines, starting near the first byte that is not ASCII."""
    start = int((np.frombuffer(text, np.uint8) > 127).argmax()) // _SAMPLE * _SAMPLE
    sample = text[start : text.find(b"\n", start + _SAMPLE) + 1 or None]
    sample += b"\0" * (len(sample) % 2)  # a line of UTF-16 ends one byte after its line feed
    # A table is no prose, so no amount of punctuation rules an encoding out.
    found = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100)
    return min((match.encoding for match in found), key=_ENCODINGS.index, default="utf_8")
