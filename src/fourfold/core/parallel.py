"""Work on the pieces of a long table in threads: Arrow and numpy let go of the interpreter."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import pyarrow as pa

Piece = TypeVar("Piece")
Done = TypeVar("Done")

BLOCK_ROWS = 1 << 17  # few enough for the processor's cache, and enough to be worth a thread


def in_parallel(work: Callable[[Piece], Done], pieces: Iterable[Piece]) -> Iterator[Done]:
    """Like `map`. Only a few pieces are held at a time, whatever the size of the table."""
    pieces, threads = iter(pieces), min(pa.cpu_count(), 8)
    first = list(islice(pieces, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Done]] = deque()
        for piece in chain(first, pieces):
            pending.append(pool.submit(work, piece))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def each(work: Callable[[Piece], object], pieces: Iterable[Piece]) -> None:
    deque(in_parallel(work, pieces), maxlen=0)


def blocks(length: int, step: int = BLOCK_ROWS) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]


def rowwise(function: Callable[..., np.ndarray], *columns: np.ndarray) -> np.ndarray:
    """`function(*columns)`, where the result for a row depends on that row alone."""
    result = np.empty(len(columns[0]), function(*(column[:0] for column in columns)).dtype)

    def fill(rows: slice) -> None:
        result[rows] = function(*(column[rows] for column in columns))

    each(fill, blocks(len(result)))
    return result
