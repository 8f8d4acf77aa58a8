"""Which rows of a table are not presences, where no RESPONSE_FIELD says so."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ...common.wording import listed
from ..tables.clues import as_word, yes_and_no
from ..tables.columns import Column, PointColumns
from ..tables.values import as_categories
from ..vocabulary import BACKGROUND, SPELT_OUT, plain_name, role_of

STATUS_ROLES = ("status", "any status")


@dataclass(frozen=True)
class Absences:
    """`rows` flags the records that the columns `marked_by` call absences.

    `unclear` names the columns of yes and no that might mark others.
    """

    rows: np.ndarray
    marked_by: str
    unclear: tuple[str, ...] = ()


def find_absences(table: PointColumns, has_response: bool, accepts_guesses: bool) -> Absences:
    """Obey the columns whose names leave no doubt. With a response, only a status counts."""
    absent, present = np.zeros((2, len(table.x.cells)), bool)
    zeros, doubts, marked_by = [], [], []
    for column in table.others:
        role = role_of(column.name)
        if accepts_guesses and plain_name(column.name) == "pa":
            role = "presence"
        if has_response and role not in STATUS_ROLES:
            continue
        if role in ("status", "presence", "absence"):
            says_yes, says_no = _stated(column, role)
            present |= says_yes
            if says_no.any():
                absent |= says_no
                marked_by.append(column.name)
        elif role == "species" and (says_no := _holding(column, BACKGROUND)).any():
            absent |= says_no
            marked_by.append(column.name)
        elif role == "count":
            zeros.append(column)
        elif role in ("", "any status", "perhaps presence", "name"):
            doubts.append(column)
            if role == "any status" and (says_no := _holding(column, SPELT_OUT[1])).any():
                absent |= says_no
                marked_by.append(column.name)
    for column in zeros:
        # Museums give a count of 0 where none was made, so a stated presence wins.
        if (says_no := _holding(column, f"0|{SPELT_OUT[1]}") & ~present).any():
            absent |= says_no
            marked_by.append(column.name)
    is_open = ~(absent | present)
    unclear = [c.name for c in doubts if not has_response and _may_deny(c, is_open)]
    return Absences(absent, listed(marked_by), tuple(unclear))


def background_rows(table: PointColumns) -> np.ndarray:
    """The rows of a samples-with-data table that call themselves background."""
    marks = [_holding(column, BACKGROUND) for column in table.with_role("species")]
    return np.any([np.zeros(len(table.x.cells), bool), *marks], axis=0)


def _words(column: Column) -> tuple[list[str], np.ndarray]:
    texts, places = as_categories(column.cells)
    return list(map(as_word, texts)), places


def _holding(column: Column, pattern: str) -> np.ndarray:
    words, places = _words(column)
    return np.array([bool(re.fullmatch(pattern, word)) for word in words])[places]


def _stated(column: Column, role: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows that the column calls presences, and those that it calls absences."""
    yes, no = yes_and_no(_words(column)[0])
    says_yes = _holding(column, "|".join([SPELT_OUT[0], *yes]))
    says_no = _holding(column, "|".join([SPELT_OUT[1], "0", *no]))
    if role == "absence":
        is_spelt = _holding(column, "|".join(SPELT_OUT))
        return np.where(is_spelt, says_yes, says_no), np.where(is_spelt, says_no, says_yes)
    if role == "presence" and yes:
        # R packages mark pseudo-absences with NA. An empty Darwin Core status is a presence.
        says_no |= _holding(column, "")
    return says_yes, says_no


def _may_deny(column: Column, is_open: np.ndarray) -> bool:
    """Whether it has both a yes and a no, and says no to a row that nothing else has settled."""
    if not is_open.any():
        return False
    words, places = _words(column)
    yes, no = yes_and_no(words)
    if role_of(column.name) == "perhaps presence":
        no.add("")
    denies = [bool(yes and word in no) or bool(re.fullmatch(SPELT_OUT[1], word)) for word in words]
    return bool((np.array(denies)[places] & is_open).any() and len(set(words) - {""}) > (not yes))
