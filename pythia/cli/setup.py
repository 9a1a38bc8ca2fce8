"""`pythia setup`"""

from typing import Annotated

import typer


def setup(
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="SIZE", help="Install this demo model: 1.7b or 360m."),
    ] = None,
) -> None:
    """Get Ollama and the small demo model, if missing."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    from pythia.models.setup import set_up

    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(*columns, console=console, transient=True) as progress:

        def show(step: str, fraction: float | None) -> None:
            if not progress.tasks or progress.tasks[0].description != step:
                console.print(step)
            for task in progress.task_ids:
                progress.remove_task(task)
            progress.add_task(step, total=100 if fraction else None, completed=_percent(fraction))

        server = set_up(show, model or ())
    names = ", ".join(installed.name for installed in server.models())
    typer.echo(f"Ollama at {server.url} is ready, with {names}.")


def _percent(fraction: float | None) -> int:
    return round(100 * (fraction or 0))
