"""What was done to a model that its settings do not show, in words."""

from collections.abc import Sequence

from ...models.history import BY_HAND, IMPORT, TUNING, Event, of_kinds


def told(history: Sequence[Event], *kinds: str) -> str:
    """The sentences of the events of those kinds, or of all."""
    return " ".join(event.text for event in (of_kinds(history, *kinds) if kinds else history))


def history_worries(history: Sequence[Event], is_scored: bool = False) -> list[str]:
    """What importing, edits and tuning do to the map, and to any scores on the same records."""
    sentences = [event.text for event in of_kinds(history, IMPORT)]
    if by_hand := told(history, *BY_HAND):
        flatters = " Held-out scores flatter it if the edits were made with these records in view."
        sentences.append(
            f"{by_hand} So the map rests partly on judgement, whose error no interval includes."
            + flatters * is_scored
        )
    if is_scored and of_kinds(history, TUNING):
        sentences.append(
            "The settings were tuned. If that was on these records, the scores here are too good; "
            "report the nested score of the tuning."
        )
    return sentences
