"""What a board must be told that only people know."""

from typing import NamedTuple


class Question(NamedTuple):
    title: str
    hint: str


# The titles head both the form and the report.
QUESTIONS = {
    "intended_use": Question("Intended use", "Who will use the results, and for what?"),
    "setting": Question("Source of the notes", "Where and when were they written; how chosen?"),
    "labellers": Question("Who labelled", "How many people, their training, their agreement."),
    "irb_number": Question("IRB number", "The board and its number, or why none is needed."),
    "monitoring_plan": Question("Monitoring plan", "Who checks it, how often, and what stops it?"),
    "contact": Question("Responsible person", "Whom the board should ask."),
    "funding": Question("Funding and conflicts of interest", "Say so if there are none."),
}
