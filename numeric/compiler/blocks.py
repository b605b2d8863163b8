"""Walking the rows of the data in blocks that fit the cache, on several threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, reduce
from threading import Lock
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
SHARES = 8  # runs of blocks; fixed, so that the order of summation does not depend on the machine
FEW = 4  # blocks that are not worth starting threads for


def row_blocks(rows: int, size: int) -> list[slice]:
    """Blocks of nearly equal length, and of at most `size` rows."""
    count = max(-(-rows // size), 1)
    return [slice(rows * n // count, rows * (n + 1) // count) for n in range(count)]


def fold(work: Callable[[Any], T], blocks: Sequence[Any], join: Callable[[T, T], T]) -> T:
    """Join the results of `work` on every block, in order."""

    def run(share: slice) -> T:
        with np.errstate(all="ignore"):
            return reduce(join, map(work, blocks[share]))

    if len(blocks) < FEW:
        return run(slice(None))
    with single_threaded_blas() as threads, ThreadPoolExecutor(threads) as pool, np.errstate(all="ignore"):
        return reduce(join, pool.map(run, row_blocks(len(blocks), -(-len(blocks) // SHARES))))


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Blas:
    """BLAS's thread count belongs to the process, so the first user lowers it and the last restores it."""

    def __init__(self) -> None:
        self.lock, self.limit, self.users, self.threads = Lock(), ExitStack(), 0, 1

    @contextmanager
    def single_threaded(self) -> Iterator[int]:
        """Yields the number of threads that BLAS had, which is the number that the user allows."""
        with self.lock:
            if not self.users:
                libraries = _controller().lib_controllers
                self.threads = min((library.num_threads for library in libraries), default=SHARES)
                self.limit.enter_context(_controller().limit(limits=1))
            self.users += 1
        try:
            yield self.threads
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.limit.close()


single_threaded_blas = _Blas().single_threaded
