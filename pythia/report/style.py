"""One colour, marker shape and name for each method, everywhere.

The hues are from Okabe and Ito's colour-blind safe set, at a lightness that keeps a contrast of
3 to 1 against both a white and a near-black page.
"""

from collections.abc import Mapping

from pythia.stats.results import Method

METHOD_NAMES = {
    Method.PYTHIA: "Pythia",
    Method.LEXICON: "Lexicon",
    Method.BERT: "BERT",
    Method.PROMPT_ONLY: "Prompt only",
    Method.WITHOUT_MODEL: "Without the model",
}
METHOD_COLOURS = {
    Method.PYTHIA: "#1c7ed6",
    Method.LEXICON: "#d9700a",
    Method.BERT: "#009e73",
    Method.PROMPT_ONLY: "#c4659b",
    Method.WITHOUT_MODEL: "#858b94",
}
METHOD_MARKERS = {
    Method.PYTHIA: "circle",
    Method.LEXICON: "square",
    Method.BERT: "diamond",
    Method.PROMPT_ONLY: "triangle-up",
    Method.WITHOUT_MODEL: "x",
}

INK = "#727a85"
GRID = "rgba(128, 136, 148, 0.18)"
SHADE = "rgba(128, 136, 148, 0.11)"
TRANSPARENT = "rgba(0, 0, 0, 0)"
FONT = '"Source Sans", system-ui, "Segoe UI", Helvetica, Arial, sans-serif'

# Fuller names for one study, such as {Method.BERT: "BERT (all-MiniLM-L6-v2)"}.
Names = Mapping[Method, str] | None


def method_name(method: Method, names: Names = None) -> str:
    return (names or {}).get(method, METHOD_NAMES[method])


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"
