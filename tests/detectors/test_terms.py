import pytest
from hypothesis import given
from hypothesis import strategies as st

from pythia.detectors.terms import find_terms, fold


@pytest.mark.parametrize(
    ("text", "terms", "found"),
    [
        ("Rash, RASH, crash, rashes", ("rash",), ["Rash", "RASH"]),
        ("chest\n  pain, chest-pain", ("chest pain",), ["chest\n  pain", "chest-pain"]),
        ("light\u00a0headed", ("light-headed",), ["light\u00a0headed"]),
        ("pain, then chest pain", ("pain", "chest pain"), ["pain", "chest pain"]),
        ("back pain on walking", ("back pain", "pain on walking"), ["pain on walking"]),
        ("N/V and s.o.b. or sxoxbx", ("n/v", "s.o.b."), ["N/V", "s.o.b."]),
        ("İİ ß 🙂 Übelkeit", ("übelkeit",), ["Übelkeit"]),
        ("can’t sleep", ("can't sleep",), ["can’t sleep"]),
        ("cafe\u0301", ("cafe",), []),
        ("oedema ++", ("++", "", " - "), ["++"]),
        ("患者咳嗽三天。COPD加重", ("咳嗽", "copd", "咳三"), ["咳嗽", "COPD"]),
        ("anything", (), []),
    ],
)
def test_terms_are_found_literally_as_whole_words(text, terms, found):
    assert [text[start:end] for start, end in find_terms(text, terms)] == found


@given(st.text("aİßẞΣǅﬁ🙂\u0301\u2011 \n"))
def test_offsets_are_right_after_any_text(text):
    assert len(fold(text)) == len(text)
    assert find_terms(f"{text} Fever", ("fever",))[-1] == (len(text) + 1, len(text) + 6)
