"""Sign-in as pages see it."""

import streamlit as st

from pythia.ui.serving.department import allowed_person


def signed_in_person() -> str | None:
    """The signer's verified e-mail address, or None when Pythia is used by private link."""
    return allowed_person(st.user)


def must_sign_in() -> bool:
    # st.user has this key exactly when the server was started with sign-in settings.
    return "is_logged_in" in st.user and signed_in_person() is None


def sign_in_page() -> None:
    st.title("Sign in to Pythia")
    st.write("Pythia holds clinical notes, so only the people your department has listed get in.")
    st.button("Sign in", type="primary", on_click=st.login)


def show_account() -> None:
    if person := signed_in_person():
        st.sidebar.text(f"Signed in as {person}")
        st.sidebar.button("Sign out", on_click=st.logout)
