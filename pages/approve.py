"""Approve: what a clinician signs for, the signatures, and the board report."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pythia.detectors.checklist import Checklist
from pythia.notes.catalogue import readable
from pythia.report import wording
from pythia.report.board.dossier import DETAILS, Dossier
from pythia.stats.evaluation import PYTHIA
from pythia.stats.rates import Rate
from pythia.stats.verdict import Outcome
from pythia.store.studies import Study
from pythia.ui.checklist import try_a_note
from pythia.ui.dossier import choose_dossier, show_facts, show_items
from pythia.ui.drafts import Draft
from pythia.ui.exports import download
from pythia.ui.jobs import job_panel
from pythia.ui.links import next_step
from pythia.ui.serving.sign_in import signed_in_person
from pythia.ui.text import plain, presenting, problem, rate_cell
from pythia.workflows.approvals import renewal, signoffs
from pythia.workflows.approvals.disclosure import Disclosure
from pythia.workflows.approvals.report import board_report
from pythia.workflows.approvals.signoffs import LONGEST_COMMENT, LONGEST_NAME, Signature
from pythia.workflows.studies.titles import local_time

TONES = {
    Outcome.MEETS: st.success,
    Outcome.NOT_ENOUGH_EVIDENCE: st.warning,
    Outcome.FALLS_SHORT: st.error,
}


def offer_renewal(study: Study, concept: str) -> None:
    st.caption(
        "Validating again keeps the wording, refits the score on development notes, makes a new "
        "draft and counts as another look. Earlier results and sign-offs stay."
    )
    if job := renewal.latest_renewal(study, concept):
        job_panel(job)
    choices = {"Validate again": [concept]}
    if len(study.plan.concepts) > 1:
        choices["Validate every concept again"] = study.plan.concepts
    with st.container(horizontal=True):
        for label, concepts in choices.items():
            st.button(
                label,
                disabled=bool(job and job.active),
                on_click=renewal.request_renewal,
                args=(study, concepts),
            )


def show_verdict(dossier: Dossier) -> None:
    verdict, rates = dossier.verdict, dossier.rates
    TONES[verdict.outcome](f"**{dossier.outcome}.** {wording.verdict_reason(verdict)}")
    shown: dict[str, Rate] = {name: rates[metric] for metric, name in wording.METRIC_NAMES.items()}
    shown[wording.PPV_NAME] = rates.ppv
    columns = st.columns(4)
    for column, (name, rate) in zip(columns, shown.items(), strict=False):
        column.metric(name, wording.percent(rate.value))
        weighted = ", weighted" * rate.weighted
        column.caption(
            f"{wording.counts_text(rate)}{weighted} · 95 % CI {wording.range_text(rate)}"
        )
    if share := dossier.local_prevalence:
        ppv = dossier.local_ppv
        label = f"PPV at {wording.prevalence_text(share)} prevalence"
        columns[3].metric(label, wording.percent(ppv.value if ppv else None))
        columns[3].caption(f"95 % CI {wording.range_text(ppv)}" if ppv else "Nothing was flagged.")
    else:
        columns[3].metric("PPV in use", wording.DASH)
        columns[3].caption("Give the local prevalence under Board report.")


def show_comparison(dossier: Dossier) -> None:
    rows = []
    for method, result in dossier.look.results.items():
        rates, name = result.validation.rates, plain(dossier.method_names[method])
        rows.append(
            {"Method": f"**{name}** (this one)" if method == dossier.method else name}
            | {title: rate_cell(rates[metric]) for metric, title in wording.METRIC_NAMES.items()}
            | {wording.PPV_NAME: rate_cell(rates.ppv)}
        )
    st.table(rows, border="horizontal", hide_index=True)
    for side, rows_there in {
        "Validation": dossier.validation,
        "Development": dossier.development,
    }.items():
        drawn = " sample, drawn by score and so not in proportion" * bool(rows_there.weights)
        st.text(f"{side}{drawn}: {wording.counts_sentence(rows_there.counts, rows_there.unit)}")
    next_step("Read the development errors", "errors")


def signing_form(study: Study, dossier: Dossier, barred: bool) -> None:
    person = signed_in_person()
    signer = Draft("signer")
    remarks = Draft("remarks", study.id, dossier.detector.id, str(presenting()))

    def sign(act: Callable[[Signature], None]) -> None:
        typed = {part: signer[part] for part in ("name", "role")}
        typed |= {part: remarks[part] for part in ("comment", "reason")}
        act(Signature(**typed, verified=person is not None))
        remarks.discard()

    left, right = st.columns(2)
    left.text_input("Name", max_chars=LONGEST_NAME, **signer.field("name"))
    right.text_input("Role", max_chars=LONGEST_NAME, **signer.field("role"))
    left.text_area("Comment", max_chars=LONGEST_COMMENT, **remarks.field("comment"))
    if not dossier.supported:
        right.text_area(
            "Reason for approving against the verdict",
            max_chars=LONGEST_COMMENT,
            placeholder="Needed to approve, as it is not shown to meet its targets.",
            **remarks.field("reason"),
        )
    st.caption(
        plain(f"You sign as {person}, which sign-in has verified.")
        if person
        else "Nobody is signed in, so your name is recorded as typed, and marked unverified."
    )
    acts = {"Approve": partial(signoffs.approve, study, dossier)}
    if not dossier.approved:
        acts["Reject"] = partial(signoffs.reject, study, dossier)
    for last in dossier.approved_versions:
        retire = partial(signoffs.retire, study, last.concept, last.detector)
        acts[f"Retire version {last.version}"] = retire
    with st.container(horizontal=True):
        for label, act in acts.items():
            first = label == "Approve"
            remarks.button(
                label,
                partial(sign, act),
                "Signed, and entered in the audit log.",
                type="primary" if first else "secondary",
                disabled=first and barred,
            )
    remarks.show_refusal()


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


def details_form(study: Study, dossier: Dossier, guard: Disclosure | None) -> None:
    stored = signoffs.report_details(study, guard)
    # An answer that presentation mode withholds is not edited, so it is not replaced.
    answers = Draft("report details", study.id, str(presenting()))
    shares = Draft("local prevalence", study.id)

    def save() -> None:
        local = {name: per_cent and per_cent / 100 for name, per_cent in shares.edited.items()}
        signoffs.save_report_details(study, answers.edited, local)
        answers.discard()
        shares.discard()

    with st.expander("Add what only people know: intended use, IRB number and more", key="details"):
        columns = st.columns(2)
        for place, (name, detail) in enumerate(DETAILS.items()):
            columns[place % 2].text_area(
                detail.title,
                placeholder=detail.hint,
                max_chars=LONGEST_COMMENT,
                **answers.field(name, stored.answers.get(name, "")),
            )
        share = stored.local_prevalence.get(dossier.concept)
        columns[1].number_input(
            plain(f"Local prevalence of {readable(dossier.concept)} (% of {dossier.unit}s)"),
            value=None,
            step=1.0,
            placeholder="If it is known",
            **shares.field(dossier.concept, share and round(100 * share, 10)),
        )
        answers.button("Save", save)
        answers.show_refusal()
    if answers.edited or shares.edited:
        st.warning("Some answers are not saved yet, so the report will not have them.")
    elif missing := len(DETAILS.keys() - stored.answers.keys()):
        st.caption(f"{wording.counted(missing, 'answer')} will show as “not provided”.")


st.title("Approve")
study, dossier = choose_dossier()
concept, disclosure = dossier.concept, Disclosure(study.plan.dataset)
detector, description = dossier.detector, dossier.description

st.subheader(plain(f"{dossier.name}: {dossier.status.label}"), anchor=False)
# One place for all that comes and goes, so that what follows keeps its folds open.
with st.container():
    if others := [s.version for s in dossier.approved_versions if s.detector != detector.id]:
        st.info(f"Version {others[-1]}, which is another detector, stands approved until retired.")
    if obstacle := signoffs.obstacle_to(dossier):
        problem(f"It cannot be approved, or screen notes. {obstacle}")
    if obstacle and obstacle != detector.obstacle and dossier.latest:
        offer_renewal(study, concept)
    show_verdict(dossier)
    heading = "What it asks" if description.questions else "How it decides"
    st.markdown(f"**{heading}.** {plain(description.summary)}")
    show_items(description)
    tested = wording.counted(dossier.rates.counts.total, f"validation {dossier.unit}")
    targets = wording.targets_text(dossier.targets)
    st.caption(f"Tested on {tested}. Targets: {targets}. {dossier.gain or ''}")
    cautions = [each for each in dossier.cautions if each != obstacle]
    if objection := disclosure.objection_to(detector):
        cautions.append(f"It cannot be exported, or reported in full: {objection}.")
    if cautions:
        st.warning("\n\n".join(map(plain, cautions)))

with st.expander("Beside its start and the other methods", key="comparison"):
    show_comparison(dossier)
with st.expander("Definition, terms, operating point and the exact request", key="facts"):
    show_facts(description, {"SHA-256": detector.sha256})
if isinstance(detector, Checklist):
    with st.expander("Try it on a note", key="try"):
        try_a_note(study.plan.dataset, detector)
if not obstacle and dossier.latest and (lacking := renewal.lacking_model(detector)):
    with st.expander(plain(f"{lacking.name} is not installed here: use your own model"), key="own"):
        offer_renewal(study, concept)

st.subheader("Sign", anchor=False)
with st.container():
    signing_form(study, dossier, barred=bool(obstacle))
    show_sign_offs(dossier)

st.subheader("Board report", anchor=False)
st.caption(
    "Two pages and an appendix for the whole study, with no note text or ids. It covers the "
    "approved detectors and the one in view, opens offline, and prints to PDF from any browser."
)
details_form(study, dossier, disclosure if presenting() else None)
named = [detector.id] * (dossier.choice != PYTHIA)
download(
    "Download the board report",
    f"board-report-{study.id}.html",
    partial(board_report, study, named),
    study.plan.dataset,
)
next_step("Screen new notes", "screen")
