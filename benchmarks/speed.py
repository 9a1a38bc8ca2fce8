"""A study's time with a real model, against release 0.1.0.

python -m benchmarks.speed PATH/notes.csv --concept NAME... --model M --server-pid PID
"""

from pathlib import Path
from typing import Annotated

import pandas as pd
import psutil
import typer

from benchmarks.releases import NEW, OLD, errors_of, show, tell, versions

# Of each label, so that the sample can be studied at all.
_FEWEST = 3


def main(
    file: Path,
    concept: Annotated[list[str], typer.Option()],
    model: Annotated[str, typer.Option()],
    server_pid: Annotated[int, typer.Option(help="Of the Ollama at OLLAMA_HOST.")],
    first: Annotated[int | None, typer.Option(help="Take only so many of the notes.")] = None,
) -> None:
    """In processor time, which other work on the machine disturbs least.

    Today's study is timed whole, with its server. The release would take hours, so it runs on a
    sample, and its time is scaled by the notes' characters. That flatters it: it gets no rounds,
    and neither its probe nor its own process is counted.
    """
    server, notes = psutil.Process(server_pid), pd.read_csv(file, nrows=first)
    flags = ["--model", model, "--json", *(f"--concept={name}" for name in concept)]
    shuffled = notes.sample(frac=1, random_state=0)
    rows = {row for name in concept for row in shuffled.groupby(name).head(_FEWEST).index}
    sample = notes.loc[sorted(rows)]
    scale = notes.text.str.len().sum() / sample.text.str.len().sum()
    with versions() as both:
        notes.to_csv(whole := both[NEW].home / "notes.csv", index=False)
        new = both[NEW].run("run", whole, *flags, server=server)
        tell(NEW, new)
        own = {"Seconds": new.server_seconds + new.processor_seconds}
        show({NEW: own | {"Of those, Pythia's": new.processor_seconds} | errors_of(new.json)})

        sample.to_csv(part := both[OLD].home / "sample.csv", index=False)
        both[OLD].python(f"from pythia.workflows.models import ready_model; ready_model({model!r})")
        old = both[OLD].run("run", part, *flags, "--max-rewrites=0", server=server)
        tell(f"{OLD}, on {len(sample)} notes in {old.server_seconds:.0f} s", old)
    show({OLD: {"Seconds": old.server_seconds * scale}, NEW: own})


if __name__ == "__main__":
    typer.run(main)
