"""Every page and command, with a scripted model on invented notes of 8,000 characters.

    python -m benchmarks.pages release [--concepts 72]     against release 0.1.0
    python -m benchmarks.pages scale [--notes 4000]        with ten times the notes

A page is timed in a real browser, from the click in the menu until it is drawn: on the first visit
to a new app, and as the median of later ones. Leave the machine otherwise idle.
"""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

import typer

from benchmarks.large_clinic import first_concepts, write_notes
from benchmarks.releases import NEW, OLD, Version, served, show
from tests.support.browser import open_browser, open_page, running_app, settle, streamlit_run, visit

app = typer.Typer(help=__doc__, add_completion=False)
Figures = Iterator[tuple[str, float]]

_CHARACTERS, _VISITS, _MOVES = 8000, 4, 6
# Notes when each run of the script is asked for, and when the page last changed after it.
_WATCH = """() => {
    window.runs = [];
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        window.runs.push([performance.now(), performance.now()]);
        this.onwatch ??= this.addEventListener("message", changed) ?? true;
        send.call(this, data);
    };
    const changed = () => window.runs.length && (window.runs.at(-1)[1] = performance.now());
    new MutationObserver(changed).observe(document.body, { subtree: true, childList: true });
}"""
_TAKE_SECONDS = "() => window.runs.splice(0).reduce((sum, [from, to]) => sum + to - from, 0) / 1000"


@app.command()
def release(notes: int = 400, concepts: int = 72) -> None:
    with served() as (_, both):
        show(
            {name: dict(_timed(each, notes, concepts, name == OLD)) for name, each in both.items()}
        )


@app.command()
def scale(notes: int = 4000, concepts: int = 3) -> None:
    figures = {}
    for count in (notes // 10, notes):
        with served() as (_, both):
            figures[f"{count:,} notes"] = dict(_timed(both[NEW], count, concepts, old=False))
    show(figures)


def _timed(version: Version, notes: int, concepts: int, old: bool) -> Figures:
    folder = version.home.parent
    file = write_notes(folder / "notes.csv", notes, _CHARACTERS, first_concepts(concepts))
    yield "import", version.run("import", file).seconds
    ran = version.run("run", file, "--shortcuts=on", "--max-rewrites=0", "--json")
    yield from {"run": ran.seconds, "run, MB": ran.megabytes}.items()
    yield from _pages(version)

    study, found = ran.json["study"], ran.json["concepts"]["cough"]
    screen = ["screen", file, "--detector", found["detector"]]
    commands = {
        "--help": ["--help"],
        "report": ["report", study, "--out"],
        "backup": ["backup", study, "--out"],
        "screen": [*screen, "--out"],
    }
    if not old:
        commands |= {
            "screen --terms-only": ["screen", file, "--concept=cough", "--terms-only", "--out"],
            "then for REDCap": [*screen, "--format=redcap", "--out"],
            "run --try": ["run", file, "--concept=cough", "--question=Any cough?", "--try"],
        }
    for number, (name, arguments) in enumerate(commands.items()):
        suffix = {"report": "html", "backup": "zip"}.get(name, "csv")
        out = [folder / f"{version.home.name}-{number}.{suffix}"] * (arguments[-1] == "--out")
        yield name, version.run(*arguments, *out).seconds


def _pages(version: Version) -> Figures:
    command = streamlit_run("--server.port=0", app=version.code / "app.py")
    seconds = defaultdict(list)
    with (
        running_app(version.env, command=command) as link,
        open_browser() as browser,
        open_page(browser) as page,
    ):
        visit(page, link)
        page.evaluate(_WATCH)
        links = page.get_by_test_id("stSidebarNavLink")
        # In one order for both versions, as the first page with a figure loads Plotly.
        menu = dict(sorted(zip(links.all_inner_texts(), links.all(), strict=True)))
        for name, item in [*menu.items()] * _VISITS:
            item.click()
            settle(page)
            assert not page.get_by_text("Something went wrong").count(), name
            seconds[name].append(page.evaluate(_TAKE_SECONDS))
        menu["Operating point"].click()
        settle(page)
        page.evaluate(_TAKE_SECONDS)
        for move in range(_MOVES):
            page.get_by_role("slider").first.press("PageUp" if move % 2 else "PageDown")
            page.wait_for_timeout(300)
            settle(page)
            seconds["Slider"].append(page.evaluate(_TAKE_SECONDS))
    for name, (first, *later) in seconds.items():
        yield from {f"{name}, first": first, f"{name}, later": median(later)}.items()


if __name__ == "__main__":
    app()
