"""`pythia resume`"""

from typing import Annotated

import typer

from pythia.cli.console import AsJson, follow
from pythia.cli.study_results import print_study


def resume(
    study: Annotated[str | None, typer.Argument(help="Default: the latest unfinished.")] = None,
    as_json: AsJson = False,
) -> None:
    """Carry on with a study that was stopped, paused or interrupted."""
    from pythia.workflows.studies.status import resume_study

    resumed, jobs = resume_study(study)
    for job in jobs:
        follow(job.id)
    print_study(resumed, as_json)
