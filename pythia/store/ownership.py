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
    # Detectors name no data set, so they are found through the rows that name them.
    received = "coalesce(id IN (SELECT received FROM site_validations WHERE dataset = $1), false)"
    return conditions | {
        "datasets": "id = $1",
        "detectors": f"({received} OR {_built_on('dataset = $1')})",
        "received_detectors": received,
    }


def owned_alone(tables: Schema) -> dict[str, str]:
    """As `owned`, but without the rows that outlive their owner."""
    conditions = owned(tables)
    del conditions["audit"], conditions["received_detectors"]
    conditions["detectors"] += (
        f" AND NOT {_built_on('dataset != $1')} AND id NOT IN (SELECT id FROM received_detectors)"
    )
    return conditions


def _built_on(datasets: str) -> str:
    validated = f"FROM validations WHERE {datasets}"
    return (
        f"coalesce(id IN (SELECT detector {validated}) "
        f"OR json(detector) IN (SELECT validation -> 'lexicon' {validated}), false)"
    )
