"""Pythia's shell around one small page that uploads, downloads, draws and fails on request."""

import shutil
import socket

from pythia.paths import APP_ROOT

NOTE = "Mrs Example has chest pain"

PAGE = f'''
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pythia.errors import BadInput
from pythia.ui.serving.sign_in import signed_in_person

NOTE = "{NOTE}"


def fail():
    raise KeyError(NOTE)


st.text(f"Signer: {{signed_in_person()}}; study: {{st.query_params.get('study')}}")
if upload := st.file_uploader("Notes"):
    st.text(f"Received {{upload.size}} bytes")
st.download_button("Download", NOTE, "notes.txt")
if st.button("Draw"):
    st.plotly_chart(go.Figure(go.Scatter(x=[1, 2], y=[2, 1])))
    st.data_editor(pd.DataFrame({{"note": [NOTE], "present": [True]}}))
    st.markdown(":material/check: ![](http://elsewhere.invalid/pixel.png)")
st.button("Fail in a callback", on_click=fail)
mistake, in_page, in_fragment = map(
    st.button, ["Make a mistake", "Fail in the page", "Fail in a fragment"]
)
if mistake:
    raise BadInput("Rename the column **text**.")
if in_page:
    st.dataframe(pd.DataFrame({{"mixed": [1, NOTE]}}))
    fail()
if in_fragment:
    st.fragment(fail)()
'''


def trial_app(folder):
    """Lays out a copy of the app whose every page is the trial page, and returns its app.py."""
    for part in (".streamlit", "assets", "pythia"):
        shutil.copytree(APP_ROOT / part, folder / part)
    (folder / "pages").mkdir()
    for name in {"home.py", "notes.py", *(page.name for page in APP_ROOT.glob("pages/*.py"))}:
        (folder / "pages" / name).write_text(PAGE)
    return shutil.copy(APP_ROOT / "app.py", folder)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def download(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    return started.value


def upload(page, content):
    file = {"name": "notes.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_text(f"Received {len(content)} bytes").wait_for()
