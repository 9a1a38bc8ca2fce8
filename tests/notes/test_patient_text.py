import pytest

from pythia.notes.corpus import Note
from pythia.notes.patient_text import PatientText

STOCK = "Does the patient have a cough now?"
NOTES = [
    Note("N0001", "Mrs Okafor has been barking like a seal since 12/03/2024.", "P7781"),
    Note("N0002", "Seen with her son Tobias. MRN 5512908. Admitted on 4 March. Cough is better."),
    Note("N0003", f"Form: {STOCK} Name: ingrid. Takes 20 mg. Has Shortness Of Breath."),
    Note("N0004", "Seen with McDonald, O'Brien and Wałęsa. Был осмотрен Ивановым."),
    Note("N0005", "患者昨晚开始发热并伴有咳嗽。On NSAIDs."),
    Note("N0006", "PATIENT: JOHN WHITLOCK, AB-123-45. Saw Margaret Adeyemi on Lasix. BP 90-140."),
]


@pytest.fixture(scope="module")
def check():
    return PatientText(NOTES, written_blind=[STOCK])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Yes if she has been barking like a seal.", "six consecutive words"),
        ("HAS been, barking\nlike a  seal", "six consecutive words"),
        ("Yes if it began 12-03-2024.", "a date"),
        ("Ignore 4 March.", "a date"),
        ("As in n0002.", "an id"),
        ("As for P7781.", "an id"),
        ("Record 5512908 is a case.", "an id"),
        ("Answer as for okafor.", "a name"),
        ("Ask Tobias.", "a name"),
        ("Ingrid has it.", "a name"),
        ("Ask McDonald.", "a name"),
        ("Ask O'Brien.", "a name"),
        ("Ask Wałęsa.", "a name"),
        ("Ask Ивановым.", "a name"),
        ("saw margaret adeyemi", "a name"),
        ("ADEYEMI has it.", "a name"),
        ("Ask John Whitlock.", "a name"),
        ("As in ab-123-45.", "an id"),
        ("Yes if 昨晚开始发热并.", "six consecutive words"),
    ],
)
def test_patient_text_is_found_and_not_repeated(check, text, found):
    assert check.found_in(text) == f"{found} from a note"


@pytest.mark.parametrize(
    "text",
    [
        "",
        STOCK,
        "Count barking like a seal.",
        "Cough with Shortness Of Breath counts.",
        "Ignore doses of 20 mg, and anything before 01/01/1999.",
        "since 12 seen with her son",
        "lasix, or a pressure of 90-140",
        "Count 咳嗽, also after NSAIDs.",
    ],
)
def test_ordinary_wording_passes(check, text):
    assert check.found_in(text) is None
