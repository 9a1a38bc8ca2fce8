"""What the user may say about a file, and how the reader asks."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from pythia.errors import BadInput
from pythia.values import Value

# Given for a column, it says that the table has none.
NO_COLUMN = ""

Preview = tuple[Mapping[str, str], ...]


class RepeatedIds(StrEnum):
    """What to do with different texts under one id."""

    SEPARATE = "separate"
    JOIN = "join"
    FIRST = "first"


class Choices(Value):
    """Corrections and answers. A column left as None is guessed."""

    id: str | None = None
    patient: str | None = None
    date: str | None = None
    text: str | None = None
    labels: tuple[str, ...] | None = None
    subgroups: tuple[str, ...] | None = None
    # In a long table: the column that names the concept, and the one that holds its label.
    concept: str | None = None
    value: str | None = None
    ignore: tuple[str, ...] = ()

    blank_is_absent: bool = False
    day_first: bool | None = None
    # What label values mean. Each entry is VALUE, or COLUMN=VALUE for one column.
    present: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()
    unlabelled: tuple[str, ...] = ()
    repeated_ids: RepeatedIds | None = None
    # For a label column with a name such as "Ground Truth".
    concept_name: str | None = None
    # Concept names by column.
    rename: Mapping[str, str] = {}


class Columns(Value):
    """What each column was taken for."""

    names: tuple[str, ...] = ()
    id: str | None = None
    patient: str | None = None
    date: str | None = None
    text: str | None = None
    labels: tuple[str, ...] = ()
    subgroups: tuple[str, ...] = ()
    concept: str | None = None
    value: str | None = None

    def taken(self) -> set[str]:
        single = (self.id, self.patient, self.date, self.text, self.concept, self.value)
        return {name for name in (*single, *self.labels, *self.subgroups) if name}


class Option(Value):
    """One answer to a question, with the choices to read the files with next."""

    label: str
    choices: Choices


class Question(BadInput):
    """A doubt that only the user can settle.

    A page shows `doubt` and the options; a command prints the whole message, which adds the flags.
    With no options, the answer is typed, and belongs in the field of Choices named by `field`.
    """

    def __init__(self, doubt: str, flags: str, field: str, options: Sequence[Option] = ()) -> None:
        super().__init__(f"{doubt}; {flags}.")
        self.doubt = f"{doubt}."
        self.field = field
        self.options = tuple(options)
        # The reader fills these in with as much as it had worked out.
        self.columns = Columns()
        self.preview: Preview = ()
