"""Sums of tabulated curves, plus products of pairs, for sixteen iterations or points at a time.

A row of `terms` is (column, first node in the table, last interval). A row of `ranges` is
(nodes per unit, lowest unit, highest unit). A row of `pairs` is two indices into `terms`.
"""

import numpy as np

from ..compiled import kernel
from ..compiled.lanes import (
    LANES,
    gather,
    load,
    maximum,
    minimum,
    multiply_add,
    spread,
    store,
    to_floats,
    truncate,
)

# So many cells' nodes, fractions and products stay in the fastest cache.
CHUNK = 64
LANE_NUMBERS = np.arange(LANES, dtype=np.int32)


@kernel
def evaluate_shared(
    units: np.ndarray,
    terms: np.ndarray,
    ranges: np.ndarray,
    pairs: np.ndarray,
    take_lowest: bool,
    tables: np.ndarray,
    pair_weights: np.ndarray,
    intercepts: np.ndarray,
    links: np.ndarray,
) -> None:
    """Fill `links` [cell, iteration] from `units` [covariate, cell].

    `tables` is [group, node, lane]. The number of cells is a multiple of `LANES`.
    """
    cell_count, width = links.shape
    nodes = np.empty((len(terms), CHUNK), np.int32)
    fractions = np.empty((len(terms), CHUNK), np.float32)
    clamped = np.empty((len(terms), CHUNK), np.float32)
    products = np.empty((len(pairs), CHUNK), np.float32)
    for start in range(0, cell_count, CHUNK):
        size = min(CHUNK, cell_count - start)
        for cell in range(0, size, LANES):
            for term in range(len(terms)):
                unit = load(units, terms[term, 0] * cell_count + start + cell)
                unit = minimum(maximum(unit, ranges[term, 1]), ranges[term, 2])
                position = unit * ranges[term, 0]
                node = truncate(minimum(maximum(position, 0.0), terms[term, 2]))
                store(clamped, term * CHUNK + cell, unit)
                store(nodes, term * CHUNK + cell, (node + terms[term, 1]) * LANES)
                store(fractions, term * CHUNK + cell, position - to_floats(node))
            for pair in range(len(pairs)):
                first = load(clamped, pairs[pair, 0] * CHUNK + cell)
                second = load(clamped, pairs[pair, 1] * CHUNK + cell)
                store(products, pair * CHUNK + cell, first * second)

        for group in range(len(tables)):
            table = group * tables.shape[1] * LANES
            for cell in range(np.uint64(size)):
                link = load(intercepts, group * LANES)
                for term in range(np.uint64(len(terms))):
                    at = table + nodes[term, cell]
                    below = load(tables, at)
                    curve = multiply_add(
                        load(tables, at + LANES) - below, fractions[term, cell], below
                    )
                    link = minimum(link, curve) if take_lowest else link + curve
                store(links, (start + np.int64(cell)) * width + group * LANES, link)
            # Four cells at once, because each sum must wait for its own previous step.
            for cell in range(0, size if len(pairs) else 0, 4):
                at = (start + cell) * width + group * LANES
                a, b = load(links, at), load(links, at + width)
                c, d = load(links, at + 2 * width), load(links, at + 3 * width)
                for pair in range(len(pairs)):
                    weight = load(pair_weights, (group * len(pairs) + pair) * LANES)
                    a = multiply_add(weight, products[pair, np.uint64(cell)], a)
                    b = multiply_add(weight, products[pair, np.uint64(cell + 1)], b)
                    c = multiply_add(weight, products[pair, np.uint64(cell + 2)], c)
                    d = multiply_add(weight, products[pair, np.uint64(cell + 3)], d)
                store(links, at, a)
                store(links, at + width, b)
                store(links, at + 2 * width, c)
                store(links, at + 3 * width, d)


@kernel
def evaluate_each(
    units: np.ndarray,
    terms: np.ndarray,
    ranges: np.ndarray,
    pairs: np.ndarray,
    take_lowest: bool,
    table: np.ndarray,
    pair_weights: np.ndarray,
    intercepts: np.ndarray,
    links: np.ndarray,
) -> None:
    """Fill `links` [row, lane] from `units` [covariate, row, lane].

    `table` is [node, lane], or [node, 1] when one model serves all lanes. The arithmetic is that
    of `evaluate_shared`, step for step, so the two agree exactly.
    """
    row_count = len(links)
    stride = table.shape[1]
    lane_offsets = load(LANE_NUMBERS, 0) * (stride // LANES)
    clamped = np.empty((len(terms), CHUNK, LANES), np.float32)
    for start in range(0, row_count, CHUNK):
        size = min(CHUNK, row_count - start)
        for row in range(start, start + size):
            store(links, row * LANES, load(intercepts, 0))
        for term in range(len(terms)):
            source = (terms[term, 0] * row_count + start) * LANES
            first_node, last = terms[term, 1] * stride, spread(np.float32(terms[term, 2]))
            density, low, high = ranges[term, 0], ranges[term, 1], ranges[term, 2]
            for row in range(size):
                unit = minimum(maximum(load(units, source + row * LANES), low), high)
                store(clamped, (term * CHUNK + row) * LANES, unit)
                position = unit * density
                node = truncate(minimum(maximum(position, 0.0), last))
                offsets = node * stride + lane_offsets
                below = gather(table, first_node, offsets)
                above = gather(table, first_node + stride, offsets)
                curve = multiply_add(above - below, position - to_floats(node), below)
                link = load(links, (start + row) * LANES)
                link = minimum(link, curve) if take_lowest else link + curve
                store(links, (start + row) * LANES, link)
        for pair in range(len(pairs)):
            weight = load(pair_weights, pair * LANES)
            first, second = pairs[pair, 0] * CHUNK * LANES, pairs[pair, 1] * CHUNK * LANES
            for at in range(0, size * LANES, LANES):
                product = load(clamped, first + at) * load(clamped, second + at)
                link = multiply_add(weight, product, load(links, start * LANES + at))
                store(links, start * LANES + at, link)
