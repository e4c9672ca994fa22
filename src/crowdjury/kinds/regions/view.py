"""What pages show of any regions."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from msgspec import json

from crowdjury.engines.regions.geometry import Shape, partners
from crowdjury.kinds.regions.scale import shape_for
from crowdjury.kinds.view import View
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, Shown

COLOURS = 6  # in spans/templates/style.css
MOST_LAYERS = 12


class Layer(NamedTuple):
    """One answer, to be drawn. Each region also has a `colour`, a `title`, and `differs`: it is not in the verdict."""

    person: Mapping[str, Any] | None  # None for the verdict
    regions: list[dict[str, Any]]


class RegionView(View):
    votes_note = "The weight of a vote is its share of the marks behind the verdict."
    annotators_note = (
        "For regions, accuracy is the mean F1 of their answers. Misses are a share of the objects, and false marks a "
        "share of their marks."
    )

    def __init__(self, shape: Shape, many: str) -> None:
        self.shape, self.many = shape, many

    def text(self, question: Question, value: str) -> str:
        labels = Counter(str(region["label"]) or "unlabelled" for region in json.decode(value))
        return ", ".join(f"{count} {label}" for label, count in sorted(labels.items())) or f"No {self.many}"

    def parts(self, value: str) -> set[str]:
        return {str(region["label"]) or "unlabelled" for region in json.decode(value)}

    def draws(self, question: Question) -> tuple[Shown, ...]:
        return (question.target,) if question.target else ()

    def choices(self, question: Question, seen: int) -> int:
        return 1000  # nobody hits a region by guessing

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        verdicts = judgement.tasks.loc[judgement.tasks["question"] == question.name, "verdict"].dropna()
        count = sum(len(json.decode(verdict)) for verdict in verdicts)
        return f"{count:,} {self.shape.name if count == 1 else self.many}"

    def layers(self, question: Question, verdict: Mapping[str, Any], votes: list[Any], withheld: bool) -> list[Layer]:
        """The verdict, and then the first few votes."""
        if withheld or verdict["verdict"] is None:
            return []
        agreed = json.decode(verdict["verdict"])
        answers = [(None, agreed), *((person, json.decode(vote["value"])) for vote, person in votes[:MOST_LAYERS])]
        labels = question.choices or sorted({str(region["label"]) for _, answer in answers for region in answer})
        colours = {label: at % COLOURS for at, label in enumerate(labels)}
        layers = []
        for person, answer in answers:
            paired, regions = partners(shape_for(self.shape, question), answer, agreed), []
            for at, region in enumerate(answer):
                label = str(region["label"])
                title = label if person else f"{label} {verdict['region_confidence'][at]:.0%}".strip()
                regions.append(region | {"colour": colours.get(label, 0), "title": title, "differs": at not in paired})
            layers.append(Layer(person, regions))
        return layers
