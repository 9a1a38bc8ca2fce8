"""What each column of an upload was taken for, and the controls that correct it."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from pythia.notes.reading.choices import NO_COLUMN, Choices, Columns, Preview

_MAIN_ROLES = {"text": "Note text", "id": "Note id", "patient": "Patient", "date": "Date"}
_LONG_ROLES = {"concept": "Concept named in each row", "value": "Label for that concept"}
_PREVIEW_ROWS = 4
_PREVIEW_CHARACTERS = 300


def show_preview(preview: Preview, columns: Columns) -> None:
    rows = [
        {name: cell[:_PREVIEW_CHARACTERS] for name, cell in row.items()}
        for row in preview[:_PREVIEW_ROWS]
    ]
    widths = {columns.text: st.column_config.TextColumn(width="large")} if columns.text else {}
    st.dataframe(pd.DataFrame(rows), hide_index=True, column_config=widths)


@dataclass(frozen=True)
class ColumnEditor:
    columns: Columns
    choices: Choices
    choose: Callable[[Choices], None]

    def main_columns(self) -> None:
        self._one_each(_MAIN_ROLES)
        labels, subgroups = st.columns([3, 1])
        with labels:
            self._several("labels", "Labels: a column for each sign or symptom", "subgroups")
        with subgroups:
            self._several("subgroups", "Subgroups, such as sex", "labels")

    def further_choices(self) -> None:
        with st.expander("Blank labels, concept names and long tables"):
            blank_is_absent = self.choices.blank_is_absent
            st.checkbox(
                "A blank label means absent",
                blank_is_absent,
                help="Otherwise it means that nobody has looked yet.",
                key=self._key("blank"),
                on_change=self.choose,
                args=(self.choices.but(blank_is_absent=not blank_is_absent),),
            )
            self._one_each(_LONG_ROLES)
            if self.columns.labels:
                self._renaming()

    def _one_each(self, roles: dict[str, str]) -> None:
        for place, (role, label) in zip(st.columns(len(roles)), roles.items(), strict=True):
            options = [NO_COLUMN, *self.columns.names]
            place.selectbox(
                label,
                options,
                options.index(getattr(self.columns, role) or NO_COLUMN),
                format_func=lambda name: name or "(none)",
                key=self._key(role),
                on_change=self._take_one,
                args=(role,),
            )

    def _several(self, role: str, label: str, rival: str) -> None:
        def take() -> None:
            chosen = tuple(st.session_state[self._key(role)])
            stated = getattr(self.choices, rival)
            kept = stated and tuple(name for name in stated if name not in chosen)
            self.choose(self.choices.but(**{role: chosen, rival: kept}))

        st.multiselect(
            label,
            self.columns.names,
            getattr(self.columns, role),
            placeholder="None",
            key=self._key(role),
            on_change=take,
        )

    def _renaming(self) -> None:
        def take() -> None:
            column, name = (st.session_state[self._key(part)] for part in ("renamed", "name"))
            if name := " ".join(name.split()):
                self.choose(self.choices.but(rename={**self.choices.rename, column: name}))

        left, right = st.columns(2)
        left.selectbox("Label column to rename", self.columns.labels, key=self._key("renamed"))
        right.text_input("Its sign or symptom", key=self._key("name"), on_change=take)

    def _take_one(self, role: str) -> None:
        self.choose(self.choices.but(**{role: st.session_state[self._key(role)]}))

    def _key(self, name: str) -> str:
        """New with each reading, since one correction can change the other guesses."""
        return f"{name} {self.choices.fingerprint()[:8]} {self.columns.fingerprint()[:8]}"
