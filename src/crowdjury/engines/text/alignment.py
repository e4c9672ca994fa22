"""Line up several texts word by word. Each is aligned to the most central one, and so are the words that they add."""

from collections.abc import Sequence
from itertools import combinations

from rapidfuzz.distance import Indel

from crowdjury.engines.text.words import edits

NO_WORD = -1
MOST_COMPARED = 40  # the central text is sought among at most this many
LONGEST_STRETCH = 12  # a longer run of differing words is not paired by spelling

Text = Sequence[str]


def align(texts: Sequence[Text]) -> list[list[int]]:
    """A row for each text, with a column for each place: the position of the text's word there, or NO_WORD."""
    pivot = _central([text for text in texts if text])
    rows: list[list[int]] = []
    added: dict[int, dict[int, list[int]]] = {}  # before a word of the pivot, by text: positions of extra words
    for number, text in enumerate(texts):
        rows.append(row := [NO_WORD] * len(pivot))
        for tag, start, end, first, last in stretches(pivot, text):
            if tag == "equal" or end - start == last - first == 1:
                row[start:end] = range(first, last)
                continue
            place = start
            for position, partner in enumerate(_partners(pivot[start:end], text[first:last]), first):
                if partner == NO_WORD:
                    added.setdefault(place, {}).setdefault(number, []).append(position)
                else:
                    row[start + partner], place = position, start + partner + 1
    for place in sorted(added, reverse=True):
        extra = [added[place].get(number, []) for number in range(len(texts))]
        if len(added[place]) == 1:
            inner = [[*range(len(each))] or [NO_WORD] * max(map(len, extra)) for each in extra]
        else:
            inner = align([[text[at] for at in each] for text, each in zip(texts, extra, strict=True)])
        for row, each, found in zip(rows, extra, inner, strict=True):
            row[place:place] = [NO_WORD if at == NO_WORD else each[at] for at in found]
    return rows


def _central(texts: Sequence[Text]) -> Text:
    texts = texts[:: -(-len(texts) // MOST_COMPARED)]
    total = [0] * len(texts)
    for one, other in combinations(range(len(texts)), 2):
        count = edits(texts[one], texts[other])
        total[one] += count
        total[other] += count
    return texts[min(range(len(texts)), key=lambda at: (total[at], -len(texts[at])))]


def stretches(pivot: Text, text: Text) -> list[tuple[str, int, int, int, int]]:
    """By turns, the stretches in which the two are equal and those in which they differ."""
    found: list[tuple[str, int, int, int, int]] = []
    for tag, start, end, first, last in Indel.opcodes(pivot, text).as_list():
        if tag != "equal" and found and found[-1][0] != "equal":
            _, start, _, first, _ = found.pop()
        found.append((tag, start, end, first, last))
    return found


def _partners(pivot: Text, text: Text) -> list[int]:
    """For each word of `text`, the pivot's word that it stands for: as many pairs as can be, spelled most alike."""
    spare = len(pivot) - len(text)
    if not (spare and pivot and text) or max(len(pivot), len(text)) > LONGEST_STRETCH:
        return [at if at < len(pivot) else NO_WORD for at in range(len(text))]
    short, long = (text, pivot) if spare > 0 else (pivot, text)
    # best[k]: the likeness so far, and the partners, if at most k of the longer stretch's words are passed over
    best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())] * (abs(spare) + 1)
    for at, word in enumerate(short):
        for skipped, (likeness, chosen) in enumerate(best):
            own = likeness + Indel.normalized_similarity(word, long[at + skipped]), (*chosen, at + skipped)
            best[skipped] = own if not skipped or own[0] > best[skipped - 1][0] else best[skipped - 1]
    chosen = best[-1][1]
    return [*chosen] if spare > 0 else [chosen.index(at) if at in chosen else NO_WORD for at in range(len(text))]
