import csv
import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from pythia.cli.main import app
from pythia.errors import BadInput
from pythia.files import whole_file
from pythia.workflows.jobs import queue, worker

NOTES = """\
note_id,patient_id,date,text
=1+1,A,2025-01-01,Seen today. @home with cough. Eats well.
2,A,2025-04-01,Fever overnight.
3,B,2025-01-01,Has a cough.
4,B,2025-04-02,Fever again.
5,C,,Cough and fever.
6,,2025-01-01,Denies cough.
"""


@pytest.fixture
def screen(tmp_path, lexicons, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(queue, "_start_worker", worker.work)
    (tmp_path / "notes.csv").write_text(NOTES)

    def invoke(*flags):
        arguments = ["screen", "notes.csv", "--detector", *lexicons, *flags]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return invoke


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_results_and_patients_are_written(screen, tmp_path, lexicons):
    rule = ["--patients", "p.csv", "--at-least", "2", "--within-days", "90"]
    done = screen("--out", "out.csv", "--json", *rule)
    assert "is a draft" in done.stderr
    assert "6 notes and 2 detectors: about" in done.stderr
    assert json.loads(done.stdout)["detectors"][lexicons[0]]["flagged"] == 3
    first, *others = read(tmp_path / "out.csv")
    assert len(others) == 11
    assert list(first.values())[:8] == [
        *("'=1+1", "cough", "present", "1.0", "'@home with cough.", lexicons[0], "", "draft")
    ]
    assert [list(row.values())[:6] for row in read(tmp_path / "p.csv")] == [
        ["A", "met", "2025-04-01", "2", "1", "1"],
        ["B", "not met", "", "2", "1", "1"],
        ["C", "undetermined", "", "1", "1", "1"],
    ]
    assert "6 of 6 notes were screened earlier" in screen("--out", "out.parquet").stderr
    assert pd.read_parquet(tmp_path / "out.parquet").note_id[0] == "=1+1"


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (["--out", "./notes.csv"], "would change the notes"),
        (["--out", "out.xlsx"], "must end in"),
        (["--out", "nowhere/out.csv"], "cannot be written"),
        (["--out", "o.csv", "--patients", "o.csv"], "a file each"),
        (["--out", "o.csv", "--detector", "unknown"], "no detector"),
        (["--out", "o.csv", "--at-least", "2"], "add --patients"),
        ([], "where the results go"),
    ],
)
def test_mistakes_are_refused_before_any_work(screen, tmp_path, flags, problem):
    with pytest.raises(BadInput, match=problem):
        screen(*flags)
    assert (tmp_path / "notes.csv").read_text() == NOTES
    assert not queue.jobs_of()


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), whole_file(out) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [
        ("out.csv", "earlier")
    ]
