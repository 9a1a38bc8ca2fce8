import pytest
import typer
from typer.testing import CliRunner

from pythia.cli.import_flags import choices_from, with_import_flags
from pythia.errors import BadInput
from pythia.notes.reading.choices import Choices


def run(*arguments):
    app, calls = typer.Typer(), []

    @app.command()
    @with_import_flags
    def command(file: str, choices: Choices, seed: int = 0):
        calls.append((file, seed, choices))

    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    return calls[0]


def test_no_flags_mean_no_choices():
    assert run("a.csv") == ("a.csv", 0, Choices())


def test_a_command_gets_all_the_flags_as_one_value():
    flags = "--month-first --absent 2 --repeated-ids join --rename s___1=fever --label-column s___1"
    assert run("a.csv", "--seed", "3", "--id-column", "", *flags.split()) == (
        "a.csv",
        3,
        Choices(
            id="",
            labels=("s___1",),
            day_first=False,
            absent=("2",),
            repeated_ids="join",
            rename={"s___1": "fever"},
        ),
    )


def test_a_rename_needs_both_sides():
    with pytest.raises(BadInput, match="COLUMN=CONCEPT"):
        choices_from(rename=["fever"])
