"""What any detector says about one note."""

from dataclasses import dataclass
from typing import Literal

from pythia.stats.counts import Call

# Start and exclusive end, in characters of the note.
Extent = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Finding:
    call: Call
    # Higher means more likely present. It is not a probability.
    score: float | None = None
    evidence: Extent | None = None

    @property
    def result(self) -> Literal["present", "absent", "unanswered"]:
        if self.call is None:
            return "unanswered"
        return "present" if self.call else "absent"
