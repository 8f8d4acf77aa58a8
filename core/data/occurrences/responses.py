"""What RESPONSE_FIELD holds: presence and absence, counts, measurements or classes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...common.errors import InputError, require
from ...common.progress import Progress
from ...common.wording import listed
from ...settings.data import CLASSES, CONTINUOUS, COUNTS, MAX_CLASSES, PRESENCE_ABSENCE
from ..limits import MAX_CLASS_CODE
from ..no_data import TABLE_MARKERS
from ..tables.clues import NO, YES, as_word
from ..tables.columns import Column
from ..tables.values import parse_column


@dataclass(frozen=True)
class Response:
    """`values` has one number a record, NaN where it has none."""

    kind: str
    values: np.ndarray
    labels: dict[int, str]


def is_yes_or_no(texts: Sequence[str]) -> bool:
    return all(re.fullmatch(f"{YES}|{NO}", as_word(text)) for text in texts if text)


def read_response(
    column: Column, kind: str, progress: Progress, labels: dict[int, str] | None = None
) -> Response:
    """Read a column as RESPONSE_TYPE `kind`. With `labels`, only those classes get a code."""
    field = f"RESPONSE_FIELD '{column.name}'"
    texts, places = column.texts, column.places
    require(any(texts), f"{field} is empty in every record.")
    numbers = parse_column(texts, field, table_mark=column.mark)
    values, words = numbers.values, [texts[place] for place in numbers.unreadable]
    if (is_marker := np.isin(values, TABLE_MARKERS)).any():
        progress.warn(f"{field} holds {values[is_marker][0]:g}, which is taken as no value.")
        texts = ["" if marker else text for text, marker in zip(texts, is_marker, strict=True)]
        values = np.where(is_marker, np.nan, values)
    known = values[~np.isnan(values)]
    is_count = bool(((known >= 0) & (known == np.round(known))).all())
    if kind == "Automatic":
        if is_yes_or_no(texts) or (not words and np.isin(known, (0, 1)).all()):
            kind = PRESENCE_ABSENCE
        elif words and not len(known):
            kind = CLASSES
        else:
            kind = COUNTS if is_count else CONTINUOUS
        progress.note(f"{field} is read as: {kind.lower()}. RESPONSE_TYPE can say otherwise.")
    if kind == CLASSES:
        codes, labels = _class_codes(texts, values, labels, field)
        return Response(kind, codes[places], labels)
    if kind == PRESENCE_ABSENCE:
        for place in numbers.unreadable:
            if is_yes_or_no([texts[place]]):
                values[place] = bool(re.fullmatch(YES, as_word(texts[place])))
                words.remove(texts[place])
    if words:
        raise InputError(
            f"{field} holds text, such as '{listed(words[:1])}', so it cannot be read as "
            f"{kind.lower()}; correct the text, or set RESPONSE_TYPE to {CLASSES}."
        )
    require(kind != COUNTS or is_count, f"{field} has negative or fractional values, so no counts.")
    if kind == PRESENCE_ABSENCE:
        require((known >= 0).all(), f"{field} has negative values; an absence is 0.")
        values = np.sign(values)
    return Response(kind, values[places], {})


def _class_codes(
    texts: list[str], numbers: np.ndarray, labels: dict[int, str] | None, field: str
) -> tuple[np.ndarray, dict[int, str]]:
    """Whole numbers are their own codes. Other classes count from 1, in alphabetical order."""
    given = numbers[[bool(text) for text in texts]]
    if ((given == np.round(given)) & (np.abs(given) <= MAX_CLASS_CODE)).all():
        texts = [f"{n:.0f}" if text else "" for text, n in zip(texts, numbers, strict=True)]
        own = {int(code): f"{code:.0f}" for code in np.unique(given)}
    else:
        spellings = {text.casefold(): text for text in sorted(texts, reverse=True) if text}
        own = {code: spellings[key] for code, key in enumerate(sorted(spellings), 1)}
    labels = labels or own
    require(
        len(labels) <= MAX_CLASSES,
        f"{field} has {len(labels):,} classes; the limit is {MAX_CLASSES:,}.",
    )
    codes = {label.casefold(): code for code, label in labels.items()}
    return np.array([codes.get(text.casefold(), np.nan) for text in texts], dtype=float), labels
