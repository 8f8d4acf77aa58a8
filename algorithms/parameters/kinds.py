"""The kinds of plain parameter: how each is shown to QGIS, and read back for the core."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...core.common.errors import InputError, require, require_choice
from ...core.settings.run import RunSettings
from ..call import Call, is_blank

CORE_DEFAULTS = RunSettings()


@dataclass(frozen=True)
class Parameter:
    """Without a `default` of its own, it takes that of the core's setting of the same name."""

    name: str
    label: str
    help: str
    _: KW_ONLY
    advanced: bool = False
    required: bool = False
    default: Any = None

    @property
    def initial(self) -> Any:
        if self.default is not None:
            return self.default
        return getattr(CORE_DEFAULTS, self.name.lower(), None)

    @property
    def accepts(self) -> str:
        """What it takes, in a few words for the reference."""
        raise NotImplementedError

    def create(self) -> QgsProcessingParameterDefinition:
        raise NotImplementedError

    def convert(self, value: Any, call: Call) -> Any:
        """The core's form of a value that the user gave. This runs on the main thread."""
        raise NotImplementedError

    def files(self, call: Call) -> list[str]:
        """The files behind a layer, which no output may overwrite."""
        return []

    def define(self) -> QgsProcessingParameterDefinition:
        definition = self.create()
        definition.setHelp(self.help)
        if self.advanced:
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
        return definition

    def read(self, call: Call) -> Any:
        value = call.given(self.name)
        require(value is not None or not self.required, f"{self.name} is needed, but is empty.")
        return self.initial if value is None else self.convert(value, call)


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def split_items(value: Any) -> tuple[str, ...]:
    """A list may come as a list, or as text with commas."""
    items = (item.strip() for part in as_list(value) for item in str(part).split(","))
    return tuple(item for item in items if item)


@dataclass(frozen=True, kw_only=True)
class Number(Parameter):
    """Whole if its default is. The limits are for the spin box: the core checks the value."""

    lowest: float = 0
    highest: float = 1e9

    @property
    def is_whole(self) -> bool:
        return isinstance(self.initial, int)

    @property
    def accepts(self) -> str:
        return "a whole number" if self.is_whole else "a number"

    def create(self) -> QgsProcessingParameterDefinition:
        kinds = Qgis.ProcessingNumberParameterType
        kind = kinds.Integer if self.is_whole else kinds.Double
        return QgsProcessingParameterNumber(
            self.name, self.label, kind, self.initial, False, self.lowest, self.highest
        )

    def convert(self, value: Any, call: Call) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        fits = number.is_integer() if self.is_whole else math.isfinite(number)
        require(fits, f"{self.name} is '{value}', but must be {self.accepts}.")
        return int(number) if self.is_whole else number


class Flag(Parameter):
    accepts = "`true` or `false`"

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterBoolean(self.name, self.label, self.initial)

    def convert(self, value: Any, call: Call) -> bool:
        # QGIS itself would read "no" and "off" as true.
        word = str(value).strip().lower()
        is_on = word in ("true", "1", "yes", "on")
        is_off = word in ("false", "0", "no", "off")
        require(is_on or is_off, f"{self.name} is '{value}', but must be true or false.")
        return is_on


@dataclass(frozen=True, kw_only=True)
class Choice(Parameter):
    choices: tuple[str, ...]

    @property
    def accepts(self) -> str:
        return ", ".join(f"`{choice}`" for choice in self.choices)

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterEnum(
            self.name, self.label, self.choices, False, self.initial, usesStaticStrings=True
        )

    def convert(self, value: Any, call: Call) -> Any:
        # The help of qgis_process offers each choice by its number.
        choice = {str(n): choice for n, choice in enumerate(self.choices)}.get(str(value), value)
        require_choice(self.name, choice, self.choices)
        return choice


class Choices(Choice):
    @property
    def accepts(self) -> str:
        return f"any of {super().accepts}"

    def create(self) -> QgsProcessingParameterDefinition:
        initial = list(self.initial) or None
        return QgsProcessingParameterEnum(
            self.name, self.label, self.choices, True, initial, not initial, usesStaticStrings=True
        )

    def convert(self, value: Any, call: Call) -> tuple[str, ...]:
        return tuple(Choice.convert(self, item, call) for item in split_items(value))


class Text(Parameter):
    accepts = "text"

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterString(self.name, self.label, optional=not self.required)

    def convert(self, value: Any, call: Call) -> Any:
        require(not isinstance(value, list), f"{self.name} is given more than once.")
        return str(value).strip()


class Names(Text):
    accepts = "names, with commas between"

    def convert(self, value: Any, call: Call) -> tuple[str, ...]:
        return split_items(value)


class Field(Text):
    accepts = "a field of `OCCURRENCES`"

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterField(
            self.name, self.label, None, "OCCURRENCES", optional=not self.required
        )


@dataclass(frozen=True, kw_only=True)
class File(Text):
    file_filter: str
    accepts = "a file"

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFile(
            self.name, self.label, optional=not self.required, fileFilter=self.file_filter
        )

    def convert(self, value: Any, call: Call) -> str:
        return str(Path(super().convert(value, call)).absolute())


@dataclass(frozen=True, kw_only=True)
class Matrix(Parameter):
    """Cells reach `make_row` as text. A row needs its first `needed` cells."""

    headers: tuple[str, ...]
    make_row: Callable[..., Any]
    needed: int

    @property
    def accepts(self) -> str:
        return f"a table: {'; '.join(header.lower() for header in self.headers)}"

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMatrix(
            self.name, self.label, 1, False, self.headers, optional=True
        )

    def convert(self, value: Any, call: Call) -> tuple[Any, ...]:
        width = len(self.headers)
        rows = []
        for run in self._runs(value):
            cells = ["" if is_blank(cell) else str(cell).strip() for cell in run]
            # With several rows, a missing cell may be anywhere, and shift all that follow.
            if any(cells) and len(cells) % width and not self.needed <= len(cells) < width:
                raise InputError(
                    f"{self.name} has {len(cells)} cells, but each row needs {width}: "
                    f"{'; '.join(self.headers)}. Keep the comma of an empty cell."
                )
            cells += [""] * (-len(cells) % width)
            rows += [cells[start : start + width] for start in range(0, len(cells), width)]
        return tuple(self.make_row(*row) for row in rows if any(row))

    @staticmethod
    def _runs(value: Any) -> list[list[Any]]:
        """The cells, which come flat, as nested rows, or as one or more texts with commas."""
        parts = as_list(value)
        if all(isinstance(part, list | tuple) for part in parts):
            return [list(part) for part in parts]
        if all(isinstance(part, str) and "," in part for part in parts):
            return [part.split(",") for part in parts]
        return [parts]
