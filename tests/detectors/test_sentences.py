import pytest
from hypothesis import given
from hypothesis import strategies as st

from pythia.detectors.sentences import LONGEST_SENTENCE, sentence_extents


def sentences(text):
    return [text[start:end] for start, end in sentence_extents(text)]


@pytest.mark.parametrize(
    ("gap", "expected"),
    [
        (" ", ["Seen by Dr. Rao.", "Temp 38.5 today!", "Why?"]),
        (" ", ["Takes 5 mg p.o. daily.", "Grew E. coli.", "Takes it b.i.d.", "No rash."]),
        (" ", ["no fever.", "has a cough."]),
        (" ", ["The score was 12.", "She is well."]),
        ("", ["No fever.", "Cough is worse."]),
        ("\n", ["Plan:", "1. Rest.", "2. Fluids", "- review", "fever: no", "cough"]),
        ("\r\n", ["no fever", "cough"]),
        (" ", ["• fever", "• cough"]),
        ("\n\n", ["She was seen in the clinic this morning and", "went home"]),
        ("", ["She was seen in the clinic this morning with chest\npain and a cough."]),
        ("", ["Denies fever,\nchills or\nCOVID."]),
    ],
)
def test_clinical_text_is_cut_where_a_reader_would(gap, expected):
    assert sentences(gap.join(expected)) == expected


def test_a_run_on_is_broken_at_spaces():
    pieces = sentences("cough " * 300)
    assert " ".join(pieces).split() == ["cough"] * 300
    assert max(map(len, pieces)) <= LONGEST_SENTENCE


@given(st.lists(st.sampled_from([*".?\n\r •-A\u2028", "1", "dr", "word", "x" * 401])).map("".join))
def test_sentences_are_trimmed_and_lose_nothing(text):
    pieces = sentences(text)
    assert all(piece == piece.strip() and 0 < len(piece) <= LONGEST_SENTENCE for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
