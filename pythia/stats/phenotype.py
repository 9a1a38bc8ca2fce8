"""A rule about a patient, such as "at least two of these symptoms within 90 days"."""

import datetime
from collections import Counter, deque
from collections.abc import Iterable
from typing import Literal, NamedTuple

from pydantic import Field

from pythia.values import Value

Outcome = Literal["met", "not met", "undetermined"]


class Sighting(NamedTuple):
    """A note that was flagged for a concept, or left unanswered about it."""

    concept: str
    date: datetime.date | None
    answered: bool = True


class Phenotype(Value):
    concepts: tuple[str, ...] = Field(min_length=1)
    # How many different concepts, in notes at most this many days apart. None: at any time.
    at_least: int = Field(default=1, ge=1)
    within_days: int | None = Field(default=None, ge=0)

    def judge(self, sightings: Iterable[Sighting]) -> tuple[Outcome, datetime.date | None]:
        """With the day on which it was first met.

        It is undetermined where an unanswered or undated note could turn "not met" into "met".
        """
        possible = [each for each in sightings if each.concept in self.concepts]
        flagged = [each for each in possible if each.answered]
        if day := self._first_day(flagged):
            return "met", day
        needs_dates = self.within_days is not None and self.at_least > 1
        if not needs_dates and len({each.concept for each in flagged}) >= self.at_least:
            return "met", None
        undated = {each.concept for each in possible if not each.date}
        if len(undated) >= self.at_least or self._first_day(possible, undated):
            return "undetermined", None
        return "not met", None

    def _first_day(
        self, sightings: Iterable[Sighting], granted: Iterable[str] = ()
    ) -> datetime.date | None:
        window: deque[tuple[datetime.date, str]] = deque()
        seen = Counter(granted)
        for day, concept in sorted((each.date, each.concept) for each in sightings if each.date):
            window.append((day, concept))
            seen[concept] += 1
            while self.within_days is not None and (day - window[0][0]).days > self.within_days:
                seen[window.popleft()[1]] -= 1
            if len(+seen) >= self.at_least:
                return day
        return None
