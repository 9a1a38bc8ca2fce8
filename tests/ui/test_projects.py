"""Three ordinary projects in a real browser, each from its upload to its board report."""

import re
from pathlib import Path

import pandas as pd

from pythia.store import studies, validations
from tests.support.browser import running_app, settle, visit
from tests.support.clinic import note_and_question, sure

QUESTION = "Was a goals-of-care conversation documented?"
CRITERIA = "A talk about wishes or code status counts.\nA talk that is only planned does not."
ROUTINE = ["Ankle is healing.", "Refill sent.", "Denies cough.", "Sleeps well.", "Flu jab given."]
HELD = ["Discussed her wishes: she wants comfort care.", "After a long talk he chose DNR."]


def table(path, rows):
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()
    settle(page)


def upload(page, link, *files):
    visit(page, link, "notes")
    page.locator("input[type=file]").set_input_files(files)
    click(page, re.compile(r"^Import \d+ notes"))
    click(page, "Start a study", "link")


def run_study(page):
    click(page, "Start the study")
    page.get_by_text("The loop has finished").wait_for()
    [study] = studies.all_studies()
    return study


def signed_report(page):
    """The words of the report, once the detector is approved."""
    page.get_by_test_id("stSidebarNav").get_by_role("link", name="Approve").click()
    settle(page)
    answers = {"Name": "A clinician", "Role": "Lead", "Reason for approving": "A pilot."}
    for label, answer in answers.items():
        if (box := page.get_by_role("textbox", name=label)).count():
            box.fill(answer)
            box.blur()
            settle(page)
    page.get_by_role("button", name="Approve", exact=True).click()
    page.get_by_text("Signed, and entered").wait_for()
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the board report").click()
    page.set_content(Path(download.value.path()).read_text(encoding="utf-8"))
    return page.locator("body").inner_text()


def by_patient(page, link, folder, patients=40):
    """One note in three tells, and only the patients are labelled."""
    cases = {f"P{n}": n % 5 < 2 for n in range(patients)}
    notes = [
        {
            "patient_id": patient,
            "text": f"{'Has a dry cough.' if is_case and day == n % 3 else ROUTINE[(n + day) % 5]}"
            f" Visit {3 * n + day}.",
        }
        for n, (patient, is_case) in enumerate(cases.items())
        for day in range(3)
    ]
    labels = [{"patient_id": patient, "cough": int(is_case)} for patient, is_case in cases.items()]
    upload(page, link, table(folder / "notes.csv", notes), table(folder / "review.csv", labels))
    study = run_study(page)
    return validations.current_look(study.id, "cough"), signed_report(page)


def with_own_question(page, link, folder, count=48):
    wordings = [*HELD, "Plan to discuss goals of care next month.", *ROUTINE[:3]]
    notes = [
        {"text": f"{wordings[n % 6]} Bed {n}.", "goals of care": int(n % 6 < 2)}
        for n in range(count)
    ]
    upload(page, link, table(folder / "notes.csv", notes))
    for label, words in {"The question": QUESTION, "What counts, and": CRITERIA}.items():
        page.get_by_role("textbox", name=label).fill(words)
        page.get_by_role("textbox", name=label).blur()
        settle(page)
    click(page, "Try it on a few notes")
    page.get_by_text("The model says").first.wait_for(state="attached")
    study = run_study(page)
    return validations.current_look(study.id, "goals of care"), signed_report(page)


def test_labels_by_patient(page, ollama, tmp_path):
    with running_app() as link:
        look, report = by_patient(page, link, tmp_path)
    counts = look.validation.counts
    assert (counts.tp, counts.tn, counts.errors) == (4, 6, 0)
    assert "4 of 4" in report and "10 labelled patients" in report


def test_a_question_of_ones_own(page, ollama, tmp_path):
    def reader(body):
        note, question = note_and_question(body)
        is_ours = QUESTION in question and CRITERIA in question
        return sure(any(map(note.startswith, HELD)) if is_ours else "cough" in note.lower())

    ollama.reply = reader
    with running_app() as link:
        look, report = with_own_question(page, link, tmp_path)
    assert not look.validation.counts.errors
    assert QUESTION in report and "showing signs" not in report


def test_a_rare_concept_is_validated_on_a_sample(page, ollama, tmp_path):
    """The later half of the year has no labels, and is held out."""
    notes = [
        {
            "text": f"{'Has a dry cough.' if n % 20 == 0 else ROUTINE[n % 5]} Visit {n}.",
            "date": "2025-03-01" if n < 200 else "2025-09-01",
            "cough": str(int(n % 20 == 0)) if n < 200 else "",
        }
        for n in range(500)
    ]
    with running_app() as link:
        upload(page, link, table(tmp_path / "notes.csv", notes))
        click(page, re.compile("Validate on"), "combobox")
        click(page, "A later period", "option")
        study = run_study(page)
        click(page, "Label a validation sample")
        click(page, "Draw a sample")
        page.get_by_text("A sample of the 300").wait_for()
        settle(page)
        main = page.get_by_test_id("stMain")
        while "No validation note is waiting" not in (shown := main.inner_text()):
            click(page, "Present" if "dry cough. Visit" in shown else "Absent")
        click(page, "Validate with these labels")
        page.get_by_role("link", name="See the verdict").wait_for()
        report = signed_report(page)
    counts = validations.current_look(study.id, "cough").validation.counts
    assert counts.tp == 15 and counts.total < 60 and not counts.errors
    assert "15 of 15" in report and "weighted" in report
