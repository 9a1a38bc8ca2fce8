"""Getting from one page to the obvious next one."""

from pathlib import Path
from typing import NoReturn

import streamlit as st

from pythia.paths import APP_ROOT


def page_file(name: str) -> Path:
    return APP_ROOT / "pages" / f"{name}.py"


def go_to(page: str) -> NoReturn:
    st.switch_page(page_file(page))


def next_step(label: str, page: str) -> None:
    st.page_link(page_file(page), label=f"**{label} →**")


def nothing_yet(why: str, label: str, page: str) -> NoReturn:
    """End a page that has nothing to show, with the step that would fill it."""
    st.info(why)
    next_step(label, page)
    st.stop()
