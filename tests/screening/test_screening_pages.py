import errno

import pytest

from pythia.notes.corpus import Side
from pythia.settings import Settings, save_settings
from pythia.store import datasets, jobs, labels, splits
from pythia.store.screening import all_screenings
from pythia.workflows.jobs import queue, worker
from pythia.workflows.monitoring.auditing import audit_of, draw_audit
from pythia.workflows.screening import runs
from tests.support.clinic import run_queued_jobs, write_notes
from tests.support.pages import labelled, open_app
from tests.support.screening import opened, rows_of, screened

pytestmark = pytest.mark.usefixtures("inline_worker")


def press(app, label):
    labelled(app.button, label).click().run()
    assert not app.exception


def words(app):
    kinds = (app.markdown, app.caption, app.info, app.warning, app.error)
    return " ".join(each.value for kind in kinds for each in kind)


def test_from_an_upload_to_a_warning_about_drift(study, tmp_path):
    lines = write_notes(tmp_path / "new.csv", 60, seed=5).read_text()
    longer = lines.replace("Visit", "Spoke at some length with the family about the plan. Visit")
    app = open_app("screen")
    press(app, "Read the notes and estimate the time")
    assert "Upload the notes" in words(app)
    app.file_uploader[0].upload("new.csv", longer.encode(), "text/csv")
    press(app, "Read the notes and estimate the time")
    run_queued_jobs()
    assert "60 notes and 2 detectors: about" in words(app.run())
    press(app, "Start screening")
    run_queued_jobs()
    assert len(app.run().get("download_button")) == 3
    press(app, "Find the patients")
    [run] = all_screenings()
    flags = [row["result"] == "present" for row in rows_of(run)]
    both = sum(a and b for a, b in zip(flags[::2], flags[1::2], strict=True))
    assert f"**{both} of 60 patients** meet the rule" in words(app)
    app.session_state["results section"] = "Over time"
    assert len(app.run().get("plotly_chart")) == 1

    assert all("note_id" not in table.value for table in app.dataframe)
    app.session_state["first flagged"] = True
    assert any("note_id" in table.value for table in app.run().dataframe)

    app.session_state["first flagged"] = True
    save_settings(Settings(presentation_mode=True))
    assert not app.run().get("download_button")
    assert all("note_id" not in table.value for table in app.dataframe)
    app = open_app("monitor")
    assert "notes are longer" in app.warning[0].value

    app.selectbox[1].set_value(list(run.detectors)[-1]).run()
    press(app, "Keep or retire the detector")
    assert app.subheader[0].value.startswith("fever")


def test_an_audit_sample_is_held_out_and_weighted(notes_file, lexicons):
    assert "No notes have been screened" in words(open_app("monitor"))
    run = screened(notes_file, lexicons[:1])
    flagged = {row["note_id"] for row in rows_of(run) if row["result"] == "present"}
    draw_audit(run, lexicons[0], 4, 6)
    small = audit_of(run, lexicons[0]).sample
    for _ in range(2):
        draw_audit(run, lexicons[0], 10, 10)
    sample = audit_of(run, lexicons[0]).sample
    assert sample.flagged.drawn[:4] == small.flagged.drawn
    assert set(sample.flagged.drawn) <= flagged
    assert flagged.isdisjoint(sample.unflagged.drawn)
    sides = splits.sides(sample.dataset, splits.Split())[splits.SHARED]
    assert sides == {note.id: Side.VALIDATION for note in datasets.notes(sample.dataset)}
    assert len(sides) == datasets.dataset(sample.dataset).notes == 20

    cases = {*sample.flagged.drawn[:8], sample.unflagged.drawn[0]}
    labels.add_labels(sample.dataset, {"cough": {n: n in cases for n in sides}}, "test", "audit")
    found, missed = 0.8 * len(flagged), 0.1 * (80 - len(flagged))
    app = open_app("monitor")
    assert [each.value for each in app.metric] == [
        "80 %",
        f"{100 * found / (found + missed):.0f} %",
    ]
    press(app, "Label the sample")
    assert app.title[0].value == "Label"
    assert app.session_state["selected dataset"] == sample.dataset


def test_an_unfinished_run_on_a_full_disk_shows_as_unfinished(notes_file, lexicons, monkeypatch):
    run = opened(notes_file, lexicons)
    job = runs.start(run, runs.Task(step="screen"))
    queue.enqueue("screening", "another", "another")  # so that it gives way after one batch
    worker._perform(jobs.claim_next())
    queue.stop(job)

    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", no_space)
    app = open_app("screen")
    assert app.get("download_button")[0].proto.label == "Results so far (CSV)"
    assert "Finish screening first" in words(app)
    assert "Find the patients" not in [button.label for button in app.button]
    assert labelled(app.button, "Delete it for good")
