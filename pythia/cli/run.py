"""`pythia run`"""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pythia.cli.console import AsJson, follow, print_json, remark, say, share
from pythia.cli.import_flags import with_import_flags
from pythia.cli.import_notes import Files, imported
from pythia.cli.studies import print_study

if TYPE_CHECKING:
    from pythia.notes.readers.choices import Choices
    from pythia.workflows.studies.plan import StudyChoices

# `--bert` may stand alone; see `with_default_encoder`.
_DEFAULT_ENCODER = "default"


@with_import_flags
def run(
    files: Files,
    *,
    concept: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeat for each. Default: all.")
    ] = None,
    weight: Annotated[float, share("0 avoids false alarms; 1 avoids misses.")] = 0.5,
    method: Annotated[Literal["weighted", "published"], typer.Option()] = "weighted",
    question: Annotated[str | None, typer.Option(help="Your yes-or-no question.")] = None,
    definition: Annotated[str | None, typer.Option(help="What counts, and what does not.")] = None,
    least_notes: Annotated[
        int | None, typer.Option(min=1, help="By patient: how many of their notes must show it.")
    ] = None,
    try_it: Annotated[
        bool, typer.Option("--try", help="Only try the question on a few development notes.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="A model on your server.")] = None,
    improver: Annotated[str | None, typer.Option(help="The model that writes edits.")] = None,
    thinking: Annotated[
        bool, typer.Option("--thinking", help="Have the model think before it answers.")
    ] = False,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**31, help="Default: the data set's own, or 0.")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(
            help="shared, per-concept, or what to hold out: from=YYYY-MM-DD or SUBGROUP=VALUE. "
            "Default: the data set's own, or shared."
        ),
    ] = None,
    max_rewrites: Annotated[int, typer.Option(min=0, max=50)] = 7,
    target_sensitivity: Annotated[float, share("The share of cases to find.")] = 0.75,
    target_specificity: Annotated[float, share("The share of other notes to clear.")] = 0.75,
    target_ppv: Annotated[float | None, share("The share of flags that must be right.")] = None,
    prevalence: Annotated[
        float | None,
        typer.Option(
            min=1e-6, max=0.99, help="Where it will be used, for PPV. Default: as labelled."
        ),
    ] = None,
    prompt_only: Annotated[
        bool, typer.Option("--prompt-only", help="Decide on the model's answer alone.")
    ] = False,
    shortcuts: Annotated[
        Literal["measured", "on", "off"],
        typer.Option(
            help="Passages, prefilter and no thinking: where they cost nothing, always or never."
        ),
    ] = "measured",
    bert: Annotated[
        str | None, typer.Option(metavar="[MODEL]", help="Also train BERT, from this encoder.")
    ] = None,
    as_json: AsJson = False,
    choices: "Choices",
) -> None:
    """Run a study: improve a detector for each concept, then validate it once."""
    from pythia.detectors.bert.detector import DEFAULT_ENCODER
    from pythia.optimize.search import Rules
    from pythia.stats.verdict import Targets
    from pythia.workflows.studies.bert import add_bert, choose_encoder
    from pythia.workflows.studies.plan import StudyChoices, draft_study, start_study
    from pythia.workflows.studies.status import unfinished_jobs

    targets = Targets(
        sensitivity=target_sensitivity,
        specificity=target_specificity,
        ppv=target_ppv,
        prevalence=prevalence,
    )
    wanted = StudyChoices(
        concepts=tuple(concept or ()),
        model=model,
        rules=Rules(method=method, weight=weight, max_rewrites=max_rewrites, targets=targets),
        split=split,
        seed=seed,
        prompt_only=prompt_only,
        shortcuts=shortcuts,
        question=question,
        definition=definition,
        least_notes=least_notes,
        improver=improver,
        thinking=thinking,
    )
    dataset = imported(files, choices)
    if try_it:
        _try(dataset.id, wanted, as_json)
        return
    encoder = bert and choose_encoder(DEFAULT_ENCODER if bert == _DEFAULT_ENCODER else bert)
    draft = draft_study(dataset.id, wanted)
    for sentence in draft.remarks:
        remark(sentence)
    study = start_study(draft)
    if encoder:
        add_bert(study, encoder)
    remark(f"Study {study.id}: {draft.estimate}.")
    for job in unfinished_jobs(study):
        follow(job.id)
    print_study(study, as_json)


def _try(dataset_id: str, wanted: "StudyChoices", as_json: bool) -> None:
    from pythia.workflows.tryout import tried_questions

    rows = tried_questions(dataset_id, wanted)
    if as_json:
        print_json(rows)
        return
    for row in rows:
        say("{concept}, note {note_id}: labelled {label}; the model says {result}.".format(**row))


def with_default_encoder(arguments: list[str]) -> list[str]:
    """Typer has no options whose value may be left out, so a bare `--bert` is given one."""
    following = [*arguments[1:], "--"]
    return [
        f"--bert={_DEFAULT_ENCODER}" if argument == "--bert" and after.startswith("-") else argument
        for argument, after in zip(arguments, following, strict=False)
    ]
