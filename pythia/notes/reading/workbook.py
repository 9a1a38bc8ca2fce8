"""Excel and OpenDocument workbooks: one table for each visible sheet."""

import re
from functools import partial

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from pythia.errors import BadInput
from pythia.notes.reading import limits
from pythia.notes.reading.source import Source
from pythia.notes.reading.table import Row, Table, cell_text, grid_table, is_blank

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(source: Source, zipped: bool) -> list[Table]:
    limits.check_size(source.name, source.size)
    if zipped:
        _check_extent(source)
    try:
        with source.binary() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        merges = source.suffix != ".ods"  # the library cannot list them there
        grids = {
            sheet.name: _grid(book.get_sheet_by_name(sheet.name, load_merged_cells=merges))
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError:
        raise BadInput(
            f"{source.name} is damaged, has a password or is not a workbook; "
            "save it again as an Excel workbook without a password, or as CSV."
        ) from None
    filled = {sheet: grid for sheet, grid in grids.items() if grid}
    return [
        grid_table(source.name + (f', sheet "{sheet}"' * (len(filled) > 1)), partial(iter, grid))
        for sheet, grid in filled.items()
    ]


def _check_extent(source: Source) -> None:
    """A sheet is held as a full rectangle, so one far-off cell could use up all memory."""
    with source.binary(), source.archive() as archive:
        for member in archive.namelist():
            with archive.open(member) as part:
                last = _LAST_CELL.search(part.read(4096))
            if not last:
                continue
            width = sum((letter - 64) * 26**place for place, letter in enumerate(last[1][::-1]))
            if width * int(last[2]) > limits.MAX_CELLS:
                raise BadInput(
                    f"{source.name} has a sheet that reaches cell {(last[1] + last[2]).decode()}; "
                    "delete the unused rows and columns, or save the sheet as CSV."
                )


def _grid(sheet: CalamineSheet) -> list[Row]:
    cells = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A patient or date merged down several rows belongs to each of them.
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        for row in cells[first + 1 : last + 1]:
            if column < len(row) and not is_blank(row):
                row[column] = cells[first][column]
    return [(number, row) for number, row in enumerate(cells, 1) if not is_blank(row)]
