"""A run's counts by detector and month, worked out once for each state of its results."""

from contextlib import suppress

from pythia.files import whole_file
from pythia.stats.drift import Profile
from pythia.store import screened
from pythia.values import Value
from pythia.workflows.screening.folder import RunFolder

_SAMPLE = 500
_COLUMNS = ("note_id", "detector", "result", "score", "patient_id", "date", "characters")


class Summary(Value):
    # The number of parts and the time of the latest, which tell whether it is still true.
    state: tuple[int, int] = (0, 0)
    # By detector; then by month, written as 2025-03. Undated notes are in the whole alone.
    whole: dict[str, Profile] = {}  # noqa: RUF012
    monthly: dict[str, dict[str, Profile]] = {}  # noqa: RUF012
    notes_with_patient: int = 0

    @property
    def unanswered(self) -> int:
        return sum(each.unanswered for each in self.whole.values())


def summary_of(folder: RunFolder) -> Summary:
    written = [file.stat().st_mtime_ns for file in folder.parts.glob("*.parquet")]
    if not written:
        return Summary()
    state, summary = (len(written), max(written)), kept_summary(folder)
    if summary.state != state:
        summary = _added_up(folder).but(state=state)
        # On a full disk the results must still show, and the run be there to delete.
        with suppress(OSError), whole_file(folder.summary) as file:
            file.write(summary.model_dump_json().encode())
    return summary


def kept_summary(folder: RunFolder) -> Summary:
    """As last worked out, which is quick even while the run is under way."""
    if not folder.summary.exists():
        return Summary()
    return Summary.model_validate_json(folder.summary.read_bytes())


def _added_up(folder: RunFolder) -> Summary:
    whole: dict[str, Profile] = {}
    monthly: dict[str, dict[str, Profile]] = {}
    notes_with_patient = 0
    for row in screened.profiles(folder.rows(*_COLUMNS), folder.path, _SAMPLE):
        detector, month, with_patient = map(row.pop, ("detector", "month", "with_patient"))
        months = monthly.setdefault(detector, {})
        if month == "all":
            whole[detector], notes_with_patient = Profile(**row), with_patient
        elif month:
            months[month] = Profile(**row)
    return Summary(whole=whole, monthly=monthly, notes_with_patient=notes_with_patient)
