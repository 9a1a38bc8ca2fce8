"""`pythia`: open the app."""


def open_app(port: int | None, browser: bool, address: str | None) -> None:
    # Imported here so that the other commands start without Streamlit.
    from pythia.ui.serving.launcher import launch

    launch(port, browser, address)
