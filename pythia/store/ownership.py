"""Which rows belong to a data set or a screening run, going by the names of columns.

A table with a `dataset`, `study` or `owner` column is backed up and deleted with no more ado.
"""

from pythia.store.database import rows

# By table, the types of its columns by name.
Schema = dict[str, dict[str, str]]

_LINKS = {
    "dataset": "dataset = $1",
    "study": "study IN (SELECT id FROM studies WHERE dataset = $1)",
    "owner": "owner = $1",
}


def schema() -> Schema:
    query = """
        SELECT table_name, column_name, data_type FROM duckdb_columns()
        WHERE NOT internal AND table_name != 'migrations' ORDER BY table_name, column_index"""
    found: Schema = {}
    for table, column, kind in rows(query):
        found.setdefault(table, {})[column] = kind
    return found


def owned(tables: Schema) -> dict[str, str]:
    """By table, an SQL condition for the rows that belong to the owner in `$1`."""
    conditions = {
        table: f"coalesce({' OR '.join(links)}, false)"
        for table, columns in tables.items()
        if (links := [link for column, link in _LINKS.items() if column in columns])
    }
    return conditions | {"datasets": "id = $1", "detectors": detectors_of(tables, "= $1")}


def detectors_of(tables: Schema, which_datasets: str) -> str:
    """Detectors name no data set, so they are found through the rows that name them."""
    named = " UNION ".join(
        f"SELECT detector FROM {table} WHERE dataset {which_datasets}"
        for table, columns in tables.items()
        if {"dataset", "detector"} <= columns.keys()
    )
    lexicons = f"SELECT validation -> 'lexicon' FROM validations WHERE dataset {which_datasets}"
    return f"coalesce(id IN ({named}) OR json(detector) IN ({lexicons}), false)"
