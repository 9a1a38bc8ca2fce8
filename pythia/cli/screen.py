"""`pythia screen`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pythia.cli.console import AsJson, follow, print_json, remark, say
from pythia.cli.import_flags import with_import_flags
from pythia.errors import BadInput

if TYPE_CHECKING:
    from pythia.notes.reading.choices import Choices
    from pythia.store.screening import Screening


def _for_patients(meaning: str, metavar: str, **limits: Any) -> Any:
    return typer.Option(help=meaning, metavar=metavar, rich_help_panel="Patients", **limits)


@with_import_flags
def screen(
    file: Annotated[Path, typer.Argument(help="The notes: a file, a folder or a zip.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    *,
    detector: Annotated[list[str], typer.Option(metavar="ID...", help="One or more detectors.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For the results: .csv or .parquet.")
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only say how long it would take.")
    ] = False,
    retry_unanswered: Annotated[
        bool, typer.Option("--retry-unanswered", help="Ask again where no answer was given.")
    ] = False,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Dask cluster.")
    ] = None,
    patients: Annotated[Path | None, _for_patients("Also write a row a patient.", "FILE")] = None,
    at_least: Annotated[int, _for_patients("Concepts that a patient must have.", "N", min=1)] = 1,
    within_days: Annotated[
        int | None, _for_patients("Default: at any time.", "DAYS", min=0)
    ] = None,
    as_json: AsJson = False,
    choices: "Choices",
) -> None:
    """Apply detectors to unlabelled notes. Run it again to carry on after an interruption."""
    from pythia.notes.reading.reader import Source
    from pythia.workflows.screening import output, runs
    from pythia.workflows.screening.cluster_address import cluster_address
    from pythia.workflows.screening.patients import (
        concepts_of,
        patient_rows,
        phenotype,
        require_patients,
    )
    from pythia.workflows.screening.status import status_of

    source = Source.at(file)
    if out is None and not estimate:
        raise BadInput("Say where the results go, as in --out results.csv.")
    if estimate and cluster is not None:
        raise BadInput("A cluster cannot be timed beforehand: leave out --estimate or --cluster.")
    if patients is None and (at_least > 1 or within_days is not None):
        raise BadInput("A rule about patients needs a file for them: add --patients FILE.")
    output.check_destinations([each for each in (out, patients) if each], file)
    if patients:
        require_patients(source, choices)
    address = None if cluster is None else cluster_address(cluster)
    # Ids after the first in `--detector A B` arrive as further arguments.
    run = runs.open_run(source, choices, [*detector, *(more or ())])
    rule = phenotype(concepts_of(run), at_least, within_days)
    _introduce(run, timed=address is None)
    if out and not estimate:
        if retry_unanswered or not status_of(run).finished:
            task = runs.Task(step="retry" if retry_unanswered else "screen", cluster=address)
            follow(runs.start(run, task))
        output.save(run, output.result_rows(run), out)
        if patients:
            output.save(run, patient_rows(run, rule), patients)
    _conclude(run, as_json)


def _introduce(run: "Screening", timed: bool) -> None:
    """A cluster's pace cannot be timed here, and shows once it is at work."""
    from pythia.workflows.screening import runs
    from pythia.workflows.screening.status import estimate_text, status_of
    from pythia.workflows.screening.usable import standings_of

    for name, standing in standings_of(run.detectors).items():
        if standing.state == "draft":
            remark(f"Detector {name} ({run.detectors[name]}) is a draft; the output says so.")
    status = status_of(run)
    if status.job is None and runs.changed_since(run):
        remark(f"{run.name} has changed since it was last screened, so this is a new run.")
    if timed and not status.screened and not (status.intake and status.intake.estimated_seconds):
        follow(runs.start(run, runs.Task(step="estimate")))
        status = status_of(run)
    if status.intake and status.screened:
        remark(f"{status.screened:,} of {status.intake.notes:,} notes were screened earlier.")
    elif status.intake:
        remark(estimate_text(run, status.intake))


def _conclude(run: "Screening", as_json: bool) -> None:
    from pythia.report.drift import drift_text, flagged_text
    from pythia.workflows.monitoring.comparing import drift_of
    from pythia.workflows.screening.status import status_of

    status = status_of(run)
    for sentence in status.intake.remarks if status.intake else ():
        remark(sentence)
    drifts = {name: drift_of(run, name) for name in run.detectors} if status.screened else {}
    if as_json:
        counts = {
            name: drift.whole.profile.model_dump(include={"flagged", "unanswered"})
            | {"concept": run.detectors[name], "moved": drift.whole.moved}
            for name, drift in drifts.items()
        }
        print_json(
            {
                "run": run.id,
                "notes": status.intake and status.intake.notes,
                "estimated_seconds": status.intake and status.intake.estimated_seconds,
                "model_calls": status.model_calls,
                "detectors": counts,
            }
        )
        return
    for name, drift in drifts.items():
        profile = drift.whole.profile
        say(f"{run.detectors[name]} ({name}): flagged {flagged_text(profile)}.")
        if profile.unanswered:
            say(f"  {profile.unanswered:,} unanswered: add --retry-unanswered to ask again.")
        if drift.validation and any(batch.moved for batch in (drift.whole, *drift.months)):
            say(f"  {drift_text(drift.validation, drift.whole, drift.months)}")
