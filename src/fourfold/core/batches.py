"""Long work, cut into batches that run on all the cores allowed."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Batch = TypeVar("Batch")
Done = TypeVar("Done")


def run_batches(
    work: Callable[[Batch], Done], batches: Sequence[Batch], *, doing: str
) -> list[Done]:
    """`[work(batch) for batch in batches]`, in threads. `doing` names the work for the user.

    Each batch draws from a stream of its own and changes nothing shared, and its size does not
    depend on the number of cores. The result is then the same on any number of them.
    """
    threads = min(len(batches), int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1))
    if threads < 2:
        return [work(batch) for batch in batches]
    with ThreadPoolExecutor(threads, thread_name_prefix=doing) as pool:
        return list(pool.map(work, batches))
