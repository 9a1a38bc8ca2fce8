"""`pythia list`"""

from pythia.cli.console import AsJson, print_json, say


def list_stored(as_json: AsJson = False) -> None:
    """Show the stored data sets, their studies and each study's detectors."""
    from pythia.report.wording import counted
    from pythia.workflows.overview import current_detectors, overview
    from pythia.workflows.studies.titles import local_time, model_title

    stored = overview()
    if as_json:
        datasets = [each.model_dump(mode="json") for each in stored.datasets]
        studies = [
            {
                "id": line.study.id,
                "dataset": line.dataset.id,
                "model": model_title(line.study.plan.model),
                "state": line.state.lower(),
                "detectors": current_detectors(line.study),
            }
            for line in stored.studies
        ]
        return print_json({"datasets": datasets, "studies": studies})
    if not stored.datasets:
        say("Nothing is stored yet. Start with `pythia import FILE` or `pythia run FILE`.")
    for dataset in stored.datasets:
        say(f"Data set {dataset.id}: {dataset.name}, {counted(dataset.notes, 'note')}")
        for line in (each for each in stored.studies if each.dataset == dataset):
            study, model = line.study, model_title(line.study.plan.model)
            say(f"  Study {study.id}: {line.state}, {model}, {local_time(study.created_at)}")
            for concept, detector in current_detectors(study).items():
                say(f"    Detector {detector}: {concept}")
    return None
