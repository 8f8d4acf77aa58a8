"""The size of text in a figure."""

import functools
from collections.abc import Iterable

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from .style import TICK_SIZE


def widest(texts: Iterable[str], size: float = TICK_SIZE) -> float:
    """The width in inches of the widest of `texts`, in a font of `size` points."""
    return size * max(map(_width_at_one_point, texts), default=0)


@functools.lru_cache(4096)
def _width_at_one_point(text: str) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=1), False)[0] / 72
