"""Which files may be screened, and how a change in one is noticed."""

import hashlib
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from pythia.errors import BadInput
from pythia.notes.reading.reader import Source
from pythia.settings import load_settings


def digest_of(source: Source) -> str:
    is_folder = isinstance(source.data, Path) and source.data.is_dir()
    digest = hashlib.sha256()
    for file in source.files() if is_folder else [source]:
        # Names inside a folder can become note ids; a lone file may be renamed.
        name = file.name if is_folder else file.suffix
        digest.update(f"{name}\0{file.size}\0".encode(errors="replace"))
        with file.binary() as stream:
            hashlib.file_digest(cast(BufferedIOBase, stream), lambda: digest)
    return digest.hexdigest()


def source_on_server(typed: str, department: bool) -> Source:
    """The file at a path typed into the app.

    With a private link the visitor owns the account, and may read what it can. A department's
    members do not, so they reach only the folders that were opened to them.
    """
    # Windows' "Copy as path" adds the quotation marks.
    path = Path(typed.strip().strip('"'))
    try:
        path = path.expanduser().resolve()
    except (ValueError, RuntimeError, OSError):
        raise BadInput("That is not a path to a file; check it.") from None
    if department:
        opened = [Path(each).expanduser().resolve() for each in load_settings().screening_folders]

        def is_open(each: Path) -> bool:
            return any(map(each.resolve().is_relative_to, opened))

        # Said whether or not the file exists. A link inside a folder must not lead out, either.
        if not is_open(path) or not all(map(is_open, path.rglob("*") if path.is_dir() else [])):
            raise BadInput(
                "That path is not in a folder opened for screening. Upload the file, or ask "
                "whoever looks after Pythia to list its folder under screening_folders."
            )
    return Source.at(path)
