"""Work out a project's questions from its answers, for an export that comes without its labeling config."""

from collections import Counter
from collections.abc import Mapping

from crowdjury.model.questions import Form, Question

# A control that often holds several choices allows them. A few such answers are faults, and are set aside.
SEVERAL = 0.2


def guess_form(seen: Counter[tuple[str, str, bool]], targets: Mapping[str, str]) -> Form:
    """`seen` counts answers by control, kind, and whether the answer is a single choice or side."""
    kinds: dict[str, Counter[str]] = {}
    for (control, kind, _), count in seen.items():
        kinds.setdefault(control, Counter())[kind] += count
    questions, unjudged = [], []
    for control in sorted(filter(None, kinds)):
        kind, count = kinds[control].most_common(1)[0]
        if kind == "pairwise":
            questions.append(Question(control, "comparison", "pairwise", to_name=control))
        elif kind != "choices":
            unjudged.append((control, "it is neither Choices nor Pairwise"))
        elif seen[control, kind, False] > max(1, SEVERAL * count):
            unjudged.append((control, "its answers hold several choices"))
        else:
            questions.append(Question(control, "label", "choices", to_name=targets.get(control, "")))
    return Form(tuple(questions), tuple(unjudged))
