"""What the user should know about a reading that succeeded."""

from collections import Counter

_EXAMPLES = 3


class Remarks:
    """Collects sentences; one that applies to many rows is said once, with a count."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = {}

    def add(self, remark: str, example: str = "") -> None:
        """Record a sentence without its full stop, and the row or name it applies to."""
        self._counts[remark] += 1
        examples = self._examples.setdefault(remark, [])
        if example and len(examples) < _EXAMPLES:
            examples.append(example)

    def sentences(self) -> tuple[str, ...]:
        return tuple(map(self._sentence, self._examples))

    def _sentence(self, remark: str) -> str:
        examples = self._examples[remark]
        if not examples:
            return f"{remark}."
        more = self._counts[remark] - len(examples)
        return f"{remark}: {'; '.join(examples)}{f' and {more:,} more' if more else ''}."
