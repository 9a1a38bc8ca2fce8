"""Other sites: send a detector out and compare the counts that come back, or validate theirs."""

import streamlit as st

from pythia.detectors.detector import detector_id
from pythia.errors import BadInput, PythiaError
from pythia.notes.catalogue import readable
from pythia.notes.reading.source import Source
from pythia.store import datasets, sites, studies
from pythia.store.sites import LONGEST_SITE_NAME, SharedDetector, SiteResult
from pythia.ui.exports import download, show_figure
from pythia.ui.jobs import job_panel
from pythia.ui.links import next_step, nothing_yet
from pythia.ui.selection import choose, choose_dataset, choose_study_and_concept, select
from pythia.ui.text import plain, problem, text_box
from pythia.workflows.sites import sharing, showing, validating
from pythia.workflows.sites.builds import OtherBuild
from pythia.workflows.sites.receiving import receive
from pythia.workflows.sites.results import SiteLine
from pythia.workflows.studies.results import study_results

OURS, THEIRS = "Our detector at other sites", "Another site's detector here"


def take_in() -> None:
    """Runs once for each upload, and then empties the box."""
    state = st.session_state
    for upload in state[f"site files {state['uploads']}"]:
        try:
            content = receive(Source(upload.name, upload.getvalue()))
        except BadInput as error:
            state.setdefault("refusals", []).append(str(error))
            continue
        if isinstance(content, SharedDetector):
            select(received=content.id)
            state["site role"] = THEIRS
        else:
            select(study=sharing.study_of(content.detector), concept=content.concept)
            state["site role"] = OURS
    state["uploads"] += 1


def upload_box(label: str) -> None:
    key = f"site files {st.session_state.setdefault('uploads', 0)}"
    st.file_uploader(
        label, "json", accept_multiple_files=True, key=key, on_change=take_in, max_upload_size=1
    )


def ours() -> None:
    study, concept = choose_study_and_concept()
    validation = study_results(study).validations.get(concept)
    if validation is None:
        nothing_yet("This study has no validated detector yet.", "Follow the study", "live")
    found = sharing.comparison(detector_id(validation.detector))
    if len(found.lines) > 1:
        show_figure(showing.sites_forest(found.lines), "sites")
        st.dataframe(showing.sites_table(found.lines), hide_index=True)
        for line in found.lines:
            if line.cautions:
                st.caption(plain(f"{line.site}: {line.cautions}."))
    send, collect = st.columns(2, gap="large")
    with send:
        offer_detector(found.shared)
    with collect:
        st.subheader("2. Add the counts that come back")
        upload_box("Counts files from other sites, to plot beside your own validation")
    next_step("Screen notes with it", "screen")


def offer_detector(shared: SharedDetector) -> None:
    st.subheader("1. Send the detector")
    try:
        content = sharing.detector_file(shared)
    except BadInput as error:
        problem(str(error))
        return
    st.caption(f"Detector {shared.id} ({shared.standing}). The check found no patient text in it.")
    name = sharing.file_name(shared, "detector")
    download("Download the detector", name, lambda: content, shared.built_on)
    with st.expander("Read the file before you send it"):
        text_box(content.decode())


def theirs() -> None:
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
        validate_here(shared)


def validate_here(shared: SharedDetector) -> None:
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
        offer_counts(shared, attempt.result, dataset.id)
    if not (attempt and attempt.job.active):
        offer_start(shared, dataset.id, concept, again=attempt is not None)
    next_step("Build a detector of your own", "new_study")


def offer_start(shared: SharedDetector, dataset_id: str, concept: str, again: bool) -> None:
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


def offer_counts(shared: SharedDetector, result: SiteResult, dataset_id: str) -> None:
    st.info(plain(showing.summary(SiteLine(sharing.THIS_SITE, result, shared.targets))))
    site = st.text_input("Name your site to get the file to send back", max_chars=LONGEST_SITE_NAME)
    if site.strip():
        content = validating.counts_file(shared, result, site)
        name = sharing.file_name(shared, "counts")
        download("Download the counts", name, lambda: content, dataset_id, type="primary")
        with st.expander("Read the file before you send it"):
            text_box(content.decode())


st.title("Other sites")
st.caption("A detector goes out as one file, and only counts come back. Notes stay where they are.")
if "site role" not in st.session_state:
    hosting = "received" in st.query_params or not studies.all_studies()
    st.session_state["site role"] = THEIRS if hosting else OURS
role = st.radio(
    "Role", [OURS, THEIRS], key="site role", horizontal=True, label_visibility="collapsed"
)
for refusal in st.session_state.pop("refusals", []):
    problem(refusal)
if role == OURS:
    st.query_params.pop("received", None)
    ours()
else:
    theirs()
