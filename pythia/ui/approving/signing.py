"""The form on which a person signs, and the sign-offs so far."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pythia.report.board.dossier import Dossier
from pythia.store.studies import Study
from pythia.ui.refusals import attempt, show_refusal
from pythia.ui.serving.sign_in import signed_in_person
from pythia.ui.text import plain
from pythia.workflows.approvals import signing
from pythia.workflows.approvals.signing import LONGEST_COMMENT, LONGEST_NAME, Signature
from pythia.workflows.studies.titles import local_time

Act = Callable[[Signature], None]


def signing_form(study: Study, dossier: Dossier, model_changed: bool) -> None:
    key, person = f"sign {study.id} {dossier.result.concept}", signed_in_person()
    show_refusal(key)
    if st.session_state.pop(f"{key} signed", False):
        st.success("Signed, and entered in the audit trail.")
    # Enter must not sign.
    with st.form(key, enter_to_submit=False):
        left, right = st.columns(2)
        left.text_input("Name", key=f"{key} name", max_chars=LONGEST_NAME)
        right.text_input("Role", key=f"{key} role", max_chars=LONGEST_NAME)
        left.text_area("Comment", key=f"{key} comment", max_chars=LONGEST_COMMENT)
        if not dossier.supported:
            right.text_area(
                "Reason for approving against the verdict",
                key=f"{key} reason",
                max_chars=LONGEST_COMMENT,
                placeholder="Needed to approve, as it is not shown to meet its targets.",
            )
        st.caption(
            plain(f"You sign as {person}, which sign-in has verified.")
            if person
            else "Nobody is signed in, so your name is recorded as typed, and marked unverified."
        )
        with st.container(horizontal=True):
            for label, act in _acts(study, dossier).items():
                # A callback holds the dossier that was on screen, not the one of the next run.
                st.form_submit_button(
                    label,
                    on_click=_sign,
                    args=(act, key),
                    type="primary" if label == "Approve" else "secondary",
                    disabled=model_changed and label == "Approve",
                )


def show_sign_offs(dossier: Dossier) -> None:
    rows = [
        {
            "When": local_time(each.happened_at),
            "Decision": each.state.capitalize(),
            "Version": str(each.version or "draft"),
            "Signed by": f"{each.name}, {each.role}",
            "Account": f"{each.account} ({'verified' if each.verified else 'unverified'})",
            "Comment": each.comment,
            "Reason": each.reason,
            "Detector": each.detector,
        }
        for each in reversed(dossier.sign_offs)
    ]
    if rows:
        st.dataframe(rows, hide_index=True)


def _acts(study: Study, dossier: Dossier) -> dict[str, Act]:
    acts: dict[str, Act] = {"Approve": partial(signing.approve, study, dossier)}
    if not dossier.approved:
        acts["Reject"] = partial(signing.reject, study, dossier)
    for detector, last in signing.approved_versions(dossier).items():
        acts[f"Retire version {last.version}"] = partial(
            signing.retire, study, last.concept, detector
        )
    return acts


def _sign(act: Act, key: str) -> None:
    state, person = st.session_state, signed_in_person()
    typed = {part: state.get(f"{key} {part}", "") for part in ("name", "role", "comment", "reason")}
    if attempt(key, lambda: act(Signature(**typed, verified=person is not None))):
        state[f"{key} signed"] = True
        state[f"{key} comment"] = state[f"{key} reason"] = ""
