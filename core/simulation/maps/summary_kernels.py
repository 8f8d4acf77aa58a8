"""Summaries across the iterations of a block of predictions [cell, iteration]."""

import numpy as np

from ...compiled import kernel
from ...compiled.lanes import (
    LANES,
    highest,
    load,
    lowest,
    maximum,
    minimum,
    multiply_add,
    spread,
    store,
    total,
    where,
)


@kernel
def summarise(
    block: np.ndarray,
    count: int,
    thresholds: np.ndarray,
    areas: np.ndarray,
    first_cell: int,
    maps: np.ndarray,
    habitat: np.ndarray,
) -> None:
    """Fill `maps` [mean, SD, minimum, maximum, agreement][cell], from `first_cell` on.

    Each cell's area goes to the `habitat` of the iterations that reach their threshold there.
    Sums are of differences from the first iteration. So the columns that repeat it add nothing,
    no digits are lost, and identical iterations have an SD of exactly 0.
    """
    width = block.shape[1]
    for row in range(len(block)):
        cell = first_cell + row
        first = block[row, 0]
        sums = squares = votes = spread(0.0)
        low = high = spread(first)
        for lane in range(0, width, LANES):
            values = load(block, row * width + lane)
            difference = values - first
            sums += difference
            squares = multiply_add(difference, difference, squares)
            low, high = minimum(low, values), maximum(high, values)
            vote = where(values >= load(thresholds, lane), 1.0, 0.0)
            votes += vote
            store(habitat, lane, multiply_add(vote, areas[cell], load(habitat, lane)))
        shift = total(sums) / np.float32(count)
        variance = (total(squares) - shift * total(sums)) / np.float32(max(count - 1, 1))
        least, most = lowest(low), highest(high)
        maps[0, cell] = min(max(first + shift, least), most)
        maps[1, cell] = np.sqrt(max(variance, np.float32(0)))
        maps[2, cell] = least
        maps[3, cell] = most
        maps[4, cell] = total(votes) / np.float32(count)


@kernel
def commonest(ordered: np.ndarray, classes: np.ndarray, disagreement: np.ndarray) -> None:
    """The longest run in each sorted row, and the share of the row that lies outside it."""
    for cell in range(len(ordered)):
        run = longest = 0
        for index in range(ordered.shape[1]):
            run = run + 1 if index and ordered[cell, index] == ordered[cell, index - 1] else 1
            if run > longest:
                longest, classes[cell] = run, ordered[cell, index]
        disagreement[cell] = 1 - longest / ordered.shape[1]
