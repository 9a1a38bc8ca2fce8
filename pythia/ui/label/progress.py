"""Beside the note: how far labelling has come, and how well the reviewers agree."""

import pandas as pd
import streamlit as st

from pythia.report.wording import DASH, counted, percent
from pythia.stats.agreement import cohens_kappa
from pythia.store.reviews import Stage
from pythia.workflows.labelling.ledger import SIDE_OF, Ledger
from pythia.workflows.labelling.reviewing import ANSWER_WORDS


def show_progress(ledger: Ledger, stage: Stage) -> None:
    if stage is Stage.SECOND:  # a running kappa would give each first label away
        done = len(ledger.reviewed(stage).keys() & ledger.labels.keys())
        _bar(done, len(ledger.labels), "reviewed twice")
        return
    tally = ledger.tally(SIDE_OF[stage])
    labelled = tally.present + tally.absent
    _bar(labelled, labelled + tally.unlabelled, "labelled")
    unsure = tally.unlabelled - len(ledger.waiting(stage, ""))
    st.caption(f"{tally.present:,} present · {tally.absent:,} absent · {unsure:,} unsure")


def show_agreement(ledger: Ledger) -> None:
    pairs = ledger.paired()
    agreed, decided = pairs.tp + pairs.tn, pairs.total - pairs.unanswered
    if not decided:
        st.caption("Agreement shows here after a second review.")
        return
    kappa = cohens_kappa(pairs)
    st.metric(
        "Agreement beyond chance (Cohen's kappa)",
        DASH if kappa is None else f"{kappa:.2f}",
        help="1 is full agreement, and 0 no better than chance. It needs both answers to occur, "
        "and is unsteady with few cases. Settling does not change it.",
    )
    st.caption(
        f"Agreed on {agreed:,} of {counted(decided, 'note')} ({percent(agreed / decided)}), and on "
        f"{pairs.tp:,} of the {decided - pairs.tn:,} that either called present."
        + (f" Left out as unsure: {pairs.unanswered:,}." if pairs.unanswered else "")
    )


def pick_doubt(ledger: Ledger) -> str | None:
    """Lists the notes to settle, and returns the one that was clicked."""
    if not (doubts := ledger.doubts()):
        return None
    table = pd.DataFrame(
        {
            "To settle": note,
            "First": ANSWER_WORDS[ledger.labels.get(note)],
            "Second": ANSWER_WORDS[review.answer] if review.stage is Stage.SECOND else DASH,
        }
        for note, review in doubts.items()
    )
    picked = st.dataframe(
        table,
        hide_index=True,
        on_select="rerun",
        selection_mode="single-row",
        key=f"doubts {hash(tuple(doubts))}",
    )
    return next((list(doubts)[row] for row in picked["selection"]["rows"]), None)


def _bar(done: int, total: int, what: str) -> None:
    st.progress(done / max(total, 1), text=f"{done:,} of {total:,} {what}")
