"""Validating another site's detector on our notes."""

import streamlit as st

from pythia.errors import PythiaError
from pythia.notes.catalogue import readable
from pythia.store import datasets, sites
from pythia.store.sites import LONGEST_SITE_NAME, SharedDetector, SiteResult
from pythia.ui.jobs import job_panel
from pythia.ui.links import next_step, nothing_yet
from pythia.ui.selection import choose, choose_dataset
from pythia.ui.sites.files import offer_file, upload_box
from pythia.ui.text import plain, problem, text_box
from pythia.workflows.sites import sharing, showing, validating
from pythia.workflows.sites.builds import OtherBuild
from pythia.workflows.sites.results import SiteLine


def show_theirs() -> None:
    received = sites.received()
    with st.expander("Import a detector", expanded=not received):
        upload_box("The detector file that the other site sent you")
    if not received:
        return
    about, work = st.columns(2, gap="large")
    titles = {name: f"{readable(s.detector.concept.name)} · {name}" for name, s in received.items()}
    shared = received[choose("received", "Detector", titles, about)]
    with about:
        st.write("It asks your model exactly this:")
        text_box("\n".join(shared.asks))
        facts = showing.facts(shared).items()
        st.caption("  \n".join(f"**{name}:** {plain(text)}" for name, text in facts))
    with work:
        _validate_here(shared)


def _validate_here(shared: SharedDetector) -> None:
    dataset = choose_dataset()
    concepts = list(datasets.concepts(dataset.id))
    if not concepts:
        nothing_yet("These notes have no labels yet.", "Label some", "label")
    match = validating.matching_concept(shared, dataset.id)
    concept = st.selectbox(
        "Your labels for it", concepts, concepts.index(match) if match else None, readable
    )
    if concept is None:
        st.info("Choose the labels that mean the same as this detector's concept.")
        return
    attempt = validating.latest_attempt(shared, dataset.id, concept)
    if attempt:
        job_panel(attempt.job)
    if attempt and attempt.result:
        _offer_counts(shared, attempt.result, dataset.id)
    if not (attempt and attempt.job.active):
        _offer_start(shared, dataset.id, concept, again=attempt is not None)
    next_step("Build a detector of your own", "new_study")


def _offer_start(shared: SharedDetector, dataset_id: str, concept: str, again: bool) -> None:
    accepted = bool(st.session_state.get(f"other build {shared.id}"))
    label = "Validate again, if labels or model changed" if again else "Validate on these notes"
    if st.button(label, type="tertiary" if again else "primary") or accepted:
        try:
            job = validating.start_validation(shared, dataset_id, concept, accepted)
        except OtherBuild as error:
            st.warning(plain(f"{error} Or use yours, and the counts will say so."))
            st.button("Validate with our build", key=f"other build {shared.id}")
        except PythiaError as error:
            problem(str(error))
        else:
            if job.active:
                st.rerun()
            st.caption("These labels were validated with this model before, so nothing was run.")


def _offer_counts(shared: SharedDetector, result: SiteResult, dataset_id: str) -> None:
    st.info(plain(showing.summary(SiteLine(sharing.THIS_SITE, result, shared.targets))))
    site = st.text_input("Name your site to get the file to send back", max_chars=LONGEST_SITE_NAME)
    if site.strip():
        content = validating.counts_file(shared, result, site)
        name = sharing.file_name(shared, "counts")
        offer_file("Download the counts", name, content, dataset_id, type="primary")
