"""A page built block by block, and written as one file that needs no other."""

from __future__ import annotations

import base64
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
import numpy as np

from ..common.tables import Table
from ..common.version import PACKAGE_ROOT
from .destination import Destination
from .figures.axes import COLUMN_WIDTH
from .figures.picture import Picture
from .wording import NO_VALUE, heading, number, numbers

ROWS_PER_PAGE = 20
PIXELS_PER_INCH = 138


@dataclass
class Section:
    """A part of a page. Each block is the name of a macro in `blocks.html`, and its arguments."""

    anchor: str
    title: str
    blocks: list[tuple[str, dict[str, Any]]] = field(default_factory=list)


class Page:
    """A report. `section` starts a section, and the other methods add blocks to the latest one.

    `write` saves the page. All text is escaped.
    """

    def __init__(self, destination: Destination, title: str, subtitle: str = "") -> None:
        self._destination = destination
        self._title = title
        self._subtitle = subtitle
        self._sections: list[Section] = []
        self.iteration_details: dict[str, Any] | None = None

    def summary(self, findings: Sequence[str], worries: Sequence[str]) -> None:
        self.section("summary", "Summary")
        self._add("summary", findings=findings, worries=worries)

    def section(self, anchor: str, title: str) -> None:
        self._sections.append(Section(anchor, title))

    def heading(self, text: str) -> None:
        self._add("heading", text=text)

    def text(self, *sentences: str) -> None:
        self._add("paragraph", text=" ".join(filter(None, sentences)))

    def bullets(self, items: Sequence[str], are_warnings: bool = False) -> None:
        if items:
            self._add("bullets", items=items, are_warnings=are_warnings)

    def passage(self, paragraphs: Sequence[tuple[str, str]], references: Sequence[str]) -> None:
        """Headed paragraphs, with a button that copies them."""
        self._add("passage", paragraphs=paragraphs, references=references)

    def figures(self, *captioned: tuple[Picture, str]) -> None:
        """Pictures side by side where they fit. Each is also saved in the folder `figures`."""
        items = []
        for picture, caption in captioned:
            if self._destination.side_file:
                self._destination.side_file(f"figures/{picture.name}.svg").write_bytes(picture.svg)
            items.append(
                {
                    "name": picture.name,
                    "description": picture.description,
                    "caption": caption,
                    "width": round(picture.width * PIXELS_PER_INCH),
                    "height": round(picture.height * PIXELS_PER_INCH),
                    "is_half": picture.width <= COLUMN_WIDTH,
                    "base64": base64.b64encode(picture.svg).decode(),
                }
            )
        self._add("figures", items=items)

    def table(
        self,
        table: Table,
        file_name: str,
        *,
        save: bool = False,
        columns: Sequence[str] = (),
        headings: dict[str, str] | None = None,
        mixed: bool = False,
        links: Sequence[str] = (),
    ) -> None:
        """Show the `columns` (or all) of a table whose CSV is `file_name`; `save` writes that.

        In a `mixed` table each row has its own units. `links` are for the first column's cells;
        an empty one leaves its cell plain. A column with no values is left out.
        """
        if save and self._destination.side_file:
            table.write(self._destination.side_file(file_name))
        texts = {name: _cells(table.columns[name], mixed) for name in columns or table.columns}
        shown = {name: cells for name, cells in texts.items() if set(cells[0]) != {NO_VALUE}}
        rows = zip(*(cells for cells, _ in shown.values()), strict=True)
        self._add(
            "table",
            file_name=file_name,
            has_file=self._destination.side_file is not None,
            headings=[(headings or {}).get(name) or heading(name) for name in shown],
            are_numbers=[are_numbers for _, are_numbers in shown.values()],
            rows=[
                (row[0], row[1:], link)
                for row, link in zip(rows, links or [""] * len(table), strict=True)
            ],
        )

    def write(self) -> None:
        html = template().render(
            title=self._title,
            subtitle=self._subtitle,
            sections=self._sections,
            details=self.iteration_details,
        )
        # A file name that is not valid Unicode must not cost the user the report.
        self._destination.page.write_text(html, encoding="utf-8", errors="replace")

    def _add(self, macro: str, **arguments: Any) -> None:
        self._sections[-1].blocks.append((macro, arguments))


@functools.cache
def template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PACKAGE_ROOT / "resources" / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["rows_per_page"] = ROWS_PER_PAGE
    environment.get_template("blocks.html")
    return environment.get_template("page.html")


def _cells(values: Any, mixed: bool) -> tuple[list[str], bool]:
    """A column as text, and whether it holds numbers."""
    if any(isinstance(value, str) for value in values):
        return [NO_VALUE if value is None else str(value) for value in values], False
    floats = np.asarray(values, dtype=float)
    return list(map(number, floats.tolist())) if mixed else numbers(floats), True
