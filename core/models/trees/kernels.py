"""Runs every tree on thousands of cells at once, with one bit for each cell.

For a block of cells, each covariate and bin gets a mask of the cells at or below that bin. A split
is then a bitwise choice between its two children's answers to a yes-or-no question about the
leaf: is it this class, or is this binary digit of its value set? Counting the trees that say yes
gives the votes for each class, or digit by digit the sum of the leaves.
"""

from typing import Any

import numpy as np

from ...compiled import helper, kernel
from ...compiled.lanes import (
    LANES,
    load,
    maximum,
    minimum,
    multiply_add,
    spread,
    store,
    to_bits,
    to_floats,
    truncate,
    where,
)

# Bins and levels are explained in `tree_bins.py`.
BINS = 256
LEVEL_OFFSET = 2.0**-16
FIRST_LEVEL_BITS = 0x37800000
DROPPED_BITS = 13
LEVELS = 16 * 1024 + 1

# Cell c of a block is bit c // WORDS of word c % WORDS.
WORDS = 4 * LANES
BLOCK = 32 * WORDS
SUBTREE = -1
MOST_DEPTH = 60
COUNT_DIGITS = 16
# Rows of scratch: all no, all yes, a stack of answers, and two rows for each digit of the count.
NO, YES, STACK = 0, 1, 2
SUMS = STACK + MOST_DEPTH + 2
WAITING = SUMS + COUNT_DIGITS
ROWS = WAITING + COUNT_DIGITS


@kernel
def fill_lookup(ends: np.ndarray, bins: np.ndarray, lookup: np.ndarray) -> None:
    """Fill `lookup` [covariate * LEVELS + level] from all covariates' runs of levels."""
    at = start = 0
    for run in range(len(ends)):
        value = bins[run]
        for level in range(np.uint64(at), np.uint64(start + ends[run])):
            lookup[level] = value
        at = start + ends[run]
        if ends[run] == LEVELS:
            start = at


@kernel
def fill_masks(
    units: np.ndarray,
    columns: np.ndarray,
    is_class: np.ndarray,
    lookup: np.ndarray,
    levels: np.ndarray,
    masks: np.ndarray,
) -> None:
    """Fill `masks` [covariate * BINS + bin, word] from `units` [covariate, BLOCK]."""
    for index in range(len(columns)):
        first = index * BINS * WORDS
        for at in range(first, first + BINS * WORDS, LANES):
            store(masks, at, spread(0))
        for cell in range(0, BLOCK, LANES):
            unit = maximum(load(units, columns[index] * BLOCK + cell), 0.0)
            if is_class[index]:
                level = truncate(minimum(unit, LEVELS - 1))
            else:
                level = to_bits(minimum(unit, 1.0) + LEVEL_OFFSET) - FIRST_LEVEL_BITS
                level = level >> DROPPED_BITS
            store(levels, cell, level + index * LEVELS)
        for bit in range(np.uint64(32)):
            flag = np.int32(1 << np.int64(bit))
            for word in range(np.uint64(WORDS)):
                level_at = np.uint32(levels[bit * np.uint64(WORDS) + word])
                masks[np.uint64(index * BINS + lookup[level_at]), word] |= flag
        for at in range(first + WORDS, first + BINS * WORDS, LANES):
            store(masks, at, load(masks, at) ^ load(masks, at - WORDS))


@helper
def _choose(mask: Any, chosen: Any, otherwise: Any) -> Any:
    return otherwise ^ (mask & (chosen ^ otherwise))


@helper
def _child(leaf: int, top: int, question: int, is_vote: bool) -> tuple:
    """The row that holds a child's answer, and the top of the stack once that is taken."""
    answer = np.int64(leaf == question) if is_vote else (leaf >> question) & 1
    is_subtree = np.int64(leaf == SUBTREE)
    return answer + is_subtree * (top - 1 - answer), top - is_subtree


@kernel
def run_trees(
    sizes: np.ndarray,
    covariates: np.ndarray,
    cuts: np.ndarray,
    leaves: np.ndarray,
    first_question: int,
    last_question: int,
    is_vote: bool,
    masks: np.ndarray,
    rows: np.ndarray,
    results: np.ndarray,
) -> None:
    """Add to `results[0]` the sum of the leaves; or put there the winning class, and its votes in
    `results[1]`. `rows` is scratch of [ROWS, WORDS]. See `Trees` for the rest.
    """
    for question in range(first_question, last_question):
        for at in range(0, ROWS * WORDS, LANES):
            store(rows, at, spread(-1 if at // WORDS == YES else 0))
        split = 0
        for tree in range(len(sizes)):
            top = STACK
            for at_split in range(np.uint64(split), np.uint64(split + sizes[tree])):
                left, top = _child(np.int64(leaves[at_split, 0]), top, question, is_vote)
                right, top = _child(np.int64(leaves[at_split, 1]), top, question, is_vote)
                mask = (np.int64(covariates[at_split]) * BINS + cuts[at_split]) * WORDS
                for at in range(0, WORDS, LANES):
                    below, above = load(rows, left * WORDS + at), load(rows, right * WORDS + at)
                    store(rows, top * WORDS + at, _choose(load(masks, mask + at), below, above))
                top += 1
            split += sizes[tree]

            # A carry-save adder: an answer waits at its digit until a second one comes.
            digit = 0
            while (tree >> digit) & 1:
                for at in range(0, WORDS, LANES):
                    new, old = (
                        load(rows, STACK * WORDS + at),
                        load(rows, (SUMS + digit) * WORDS + at),
                    )
                    waiting = load(rows, (WAITING + digit) * WORDS + at)
                    store(rows, (SUMS + digit) * WORDS + at, old ^ waiting ^ new)
                    store(rows, (WAITING + digit) * WORDS + at, spread(0))
                    store(rows, STACK * WORDS + at, _choose(old ^ waiting, new, old))
                digit += 1
            for at in range(0, WORDS, LANES):
                store(rows, (WAITING + digit) * WORDS + at, load(rows, STACK * WORDS + at))

        digits = 0
        while len(sizes) >> digits:
            digits += 1
        for cell in range(0, BLOCK, LANES):
            bit, at = cell // WORDS, cell % WORDS
            count = spread(0)
            for digit in range(digits - 1, -1, -1):
                count = count + count + ((load(rows, (SUMS + digit) * WORDS + at) >> bit) & 1)
                count = count + ((load(rows, (WAITING + digit) * WORDS + at) >> bit) & 1)
            votes, result = to_floats(count), load(results, cell)
            if is_vote:
                most = load(results, BLOCK + cell)
                store(results, cell, where(most < votes, np.float32(question), result))
                store(results, BLOCK + cell, maximum(most, votes))
            else:
                store(results, cell, multiply_add(votes, np.float32(1 << question), result))
