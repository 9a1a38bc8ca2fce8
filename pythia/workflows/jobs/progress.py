"""How far a stage of a job has come, and how long the rest should take."""

import time

# A pace is not worth reporting until it has been watched for this many seconds.
_WATCH = 3.0


class Progress:
    def __init__(self) -> None:
        self.begin("Starting")

    def begin(self, stage: str) -> None:
        self.stage = stage
        self.fraction = 0.0
        self._stretch = 0.0, 1.0
        self._mark: tuple[float, float] | None = None

    def focus(self, start: float, end: float) -> None:
        self._stretch = start, end

    def advance(self, done: int, total: int) -> None:
        start, end = self._stretch
        fraction = start + (end - start) * (done / total if total else 1.0)
        # Time the pace from the first report, which already counts the replayed answers, and
        # afresh when a quick preparation (embedding, say) gives way to the real work.
        if self._mark is None or fraction < self.fraction:
            self._mark = time.monotonic(), fraction
        self.fraction = fraction

    @property
    def seconds_left(self) -> float | None:
        if (mark := self._mark) is None:
            return None
        watched, gained = time.monotonic() - mark[0], self.fraction - mark[1]
        return (1 - self.fraction) * watched / gained if gained > 0 and watched > _WATCH else None
