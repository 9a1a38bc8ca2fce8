"""Getting on with the processor's work while the model does its own."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@contextmanager
def meanwhile(
    work: Callable[[_Item], _Result], items: Iterable[_Item]
) -> Iterator[Iterator[_Result]]:
    """The results in order, from one other thread. Leaving the block drops what is not begun."""
    helper = ThreadPoolExecutor(max_workers=1)
    try:
        yield helper.map(work, items)
    finally:
        helper.shutdown(cancel_futures=True)
