"""Whether a detector has been approved. Any change gives it a new id, and so makes it a draft."""

from collections.abc import Iterable
from typing import Literal

from pythia.store import approvals
from pythia.store.approvals import Decision, SignOff
from pythia.values import Value


class Standing(Value):
    state: Literal["draft"] | Decision = "draft"
    version: int | None = None

    @property
    def label(self) -> str:
        return f"version {self.version}, {self.state}" if self.version else self.state


def standings() -> dict[str, Standing]:
    """By detector id. A detector that is not listed is a draft: `Standing()`."""
    return standings_after(approvals.sign_offs())


def standing_of(detector_id: str) -> Standing:
    return standings().get(detector_id, Standing())


def standings_after(sign_offs: Iterable[SignOff]) -> dict[str, Standing]:
    return {each.detector: Standing(state=each.state, version=each.version) for each in sign_offs}
