"""Adding a backup's rows to a store that may have some of them already."""

from collections.abc import Mapping

import pyarrow

from pythia.errors import BadInput
from pythia.store.database import rows, transaction
from pythia.store.ownership import Schema, owned, schema

# What makes two rows the same thing, where a copy may differ; the store's own row then stays.
# In any other table it is the `id` or, failing that, the whole row.
_KEYS = {
    "answers": "key, owner",
    "audit_samples": "dataset",
    "bert_results": "study, concept",
    "concepts": "dataset, name",
    "critiques": "study, concept, iteration, note",
    "iterations": "study, concept, number",
    "labels": "dataset, version, concept, note",
    "ledgers": "onboarding, run",
    "notes": "dataset, id",
    "reviews": "dataset, concept, note, stage",
    "sides": "dataset, kind, seed, concept, note",
    "splits": "dataset, kind, seed",
    "sweeps": "study, concept, weight",
    "validations": "study, concept, happened_at",
}
# Results rest on these. Where both copies have the first columns, they must agree on the second.
_MUST_AGREE = {
    "notes": ("dataset, id", "text"),
    "labels": ("dataset, version", "concept, note, present"),
    "sides": (_KEYS["sides"], "side"),
    "studies": ("id", "dataset, created_at"),
    "iterations": (_KEYS["iterations"], "iteration -> 'detector' -> 'prompt'"),
}


def merge(dataset_id: str, incoming: Mapping[str, pyarrow.Table]) -> int:
    """All or nothing. Returns how many rows were new."""
    with transaction() as connection:
        tables = schema()
        for table, staged in incoming.items():
            connection.register("staged", staged)
            connection.execute(f"CREATE TEMP TABLE incoming_{table} AS SELECT * FROM staged")
            connection.unregister("staged")
        for table, (keys, facts) in _MUST_AGREE.items():
            _require_agreement(table, keys, facts)
        _number_looks(dataset_id, tables)
        return sum(_add_missing(table, tables[table]) for table in owned(tables))


def _require_agreement(table: str, keys: str, facts: str) -> None:
    ours = f"SELECT {keys}, {facts} FROM {table} SEMI JOIN incoming_{table} USING ({keys})"
    theirs = f"SELECT {keys}, {facts} FROM incoming_{table} SEMI JOIN {table} USING ({keys})"
    if rows(f"({ours} EXCEPT {theirs}) UNION ALL ({theirs} EXCEPT {ours}) LIMIT 1"):
        what = "split" if table == "sides" else table
        raise BadInput(
            f"The backup and the data set here were changed separately and disagree on the {what}, "
            "so nothing was restored. To keep both, restore it with another PYTHIA_HOME."
        )


def _number_looks(dataset_id: str, tables: Schema) -> None:
    """If each copy took looks of its own, they are all counted, in order of time."""
    both = """(
        SELECT study, concept, happened_at, look FROM validations WHERE dataset = $1
        UNION SELECT study, concept, happened_at, look FROM incoming_validations)"""
    if not rows(f"SELECT 1 FROM {both} GROUP BY concept, look HAVING count(*) > 1", dataset_id):
        return
    rows(
        f"""CREATE TEMP TABLE numbered AS SELECT DISTINCT study, concept, happened_at,
        dense_rank() OVER (PARTITION BY concept ORDER BY happened_at, study) AS number
        FROM {both}""",
        dataset_id,
    )
    citing = [name for name in tables if {"study", "concept", "look"} <= tables[name].keys()]
    for copy in ("", "incoming_"):
        # Last the validations themselves, which tell what each old number meant.
        for table in sorted(citing, key=lambda name: name == "validations"):
            rows(f"""
                UPDATE {copy}{table} AS citing SET look = number
                FROM {copy}validations AS seen JOIN numbered USING (study, concept, happened_at)
                WHERE (citing.study, citing.concept, citing.look)
                    = (seen.study, seen.concept, seen.look)""")
        rows(f"""
            UPDATE {copy}validations
            SET validation = json_merge_patch(validation, json_object('look', look))
            WHERE (validation ->> 'look')::INTEGER != look""")


def _add_missing(table: str, columns: Mapping[str, str]) -> int:
    if keys := _KEYS.get(table, "id" if "id" in columns else ""):
        missing = f"SELECT * FROM incoming_{table} ANTI JOIN {table} USING ({keys})"
    else:
        missing = f"SELECT * FROM incoming_{table} EXCEPT ALL SELECT * FROM {table}"
    [(added,)] = rows(f"INSERT INTO {table} BY NAME {missing}")
    return int(added)
