"""A project's policy: every key and its default."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from crowdjury.errors import UserError


def as_list(value: Any) -> Any:
    """People type one value, or "a, b", where a list is meant."""
    if isinstance(value, str):
        return [part.strip() for part in value.strip("[]").split(",") if part.strip()]
    return [value] if isinstance(value, int) else value


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def engine_name(value: Any) -> Any:
    """`Dawid_Skene` is `dawid-skene`."""
    return lower_case(value).replace("_", "-") if isinstance(value, str) else value


People = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Side = Annotated[Literal["left", "right", "tie", "none"], BeforeValidator(lower_case)]
Spending = Annotated[Literal["thrifty", "usual", "careful"], BeforeValidator(lower_case)]

# The least that a vote must gain, as a share of one wrong task. `usual` pays at most 16 votes to put one task right.
PRICES = {"thrifty": 0.108, "usual": 0.062, "careful": 0.033}
SETTLES_AT = 0.9  # unless `confidence` is set


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            values = plain_keys(values)
            if unknown := sorted(set(values) - set(cls.model_fields)):
                raise ValueError(f"unknown key {unknown[0]!r}; the keys are {', '.join(cls.model_fields)}")
        return values


class QuestionPolicy(_Strict):
    """How to read one control. What is left out is worked out from the labeling config and the tasks."""

    engine: Annotated[str, BeforeValidator(engine_name)] | None = None
    kind: Annotated[str, BeforeValidator(lower_case)] | None = None  # what a plain table's answers are
    tolerance: float | None = Field(default=None, gt=0, allow_inf_nan=False)  # how far off still counts as right
    label_map: dict[str, str] = {}
    left_item: str | None = None
    right_item: str | None = None
    group: str | None = None
    per_task: bool | None = None
    sides: dict[str, Side] = {}
    ordered_buckets: bool | None = None  # a Ranker's buckets go from best to worst, and are no mere categories
    judge: bool | None = None  # false leaves the control alone; true judges even a comment box
    silence_is_none: bool = False  # even in annotations from before the question, or one of its options, was added

    @model_validator(mode="after")
    def _both_items(self) -> Self:
        if (self.left_item is None) != (self.right_item is None):
            raise ValueError("set both left_item and right_item, or neither")
        return self


class Policy(_Strict):
    """When a project stops asking for votes, and whose answers count."""

    min_votes: int = Field(2, ge=1, le=1000, description="a whole number from 1 to max_votes")
    max_votes: int = Field(7, ge=1, le=1000, description="a whole number from min_votes to 1000")
    confidence: float | None = Field(  # if it is set, tasks get votes until they reach it, whatever the price
        None, ge=0.5, lt=1, description="a probability from 0.5 to just under 1, such as 0.9"
    )
    spending: Spending = Field("usual", description="thrifty, usual or careful")
    budget: int | None = Field(None, ge=0, description="the most votes that the whole project may take, 0 or more")
    target_error: float | None = Field(
        None, gt=0, lt=0.5, description="the share of all verdicts that may be wrong, under 0.5, such as 0.05"
    )
    reviews: int | None = Field(None, ge=0, description="the most answers to ask of the expert, 0 or more")
    cost_per_hour: float | None = Field(
        None, ge=0, le=1e9, description="what an hour of an annotator's work costs, as a plain number such as 18.5"
    )
    reopen: bool = Field(True, description="true or false")  # has no effect until the project is connected
    experts: People = Field((), description="a list of emails or user ids")
    use_ground_truth: bool = Field(True, description="true or false")
    exclude_annotators: People = Field((), description="a list of emails or user ids")
    exclude_since: dict[str, date] = Field({}, description='a table of people and dates, such as {"7" = 2026-03-01}')
    models: People | None = Field(None, description="a list of models' names, or an empty list for none")  # None: all
    model_annotators: People = Field((), description="a list of emails or user ids")
    settle_on_models: bool = Field(False, description="true or false")
    questions: dict[str, QuestionPolicy] = Field({}, description="a table for each control, by name")

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.min_votes > self.max_votes:
            raise ValueError(
                f"min_votes is {self.min_votes}, over max_votes; it must be from 1 to max_votes ({self.max_votes})"
            )
        for key in ("exclude_annotators", "model_annotators"):
            if both := {*map(str.casefold, self.experts)} & {*map(str.casefold, getattr(self, key))}:
                raise ValueError(f"{min(both)!r} is under both experts and {key}; keep one")
        return self

    @property
    def settles_at(self) -> float:
        """The confidence that settles a task. Under `target_error`, no task may be more doubtful than the whole."""
        return max(self.confidence or SETTLES_AT, 1 - (self.target_error or 1))

    @property
    def price(self) -> float:
        """Under `target_error`, a task with two votes is worth a third while it is more doubtful than the target."""
        return min(PRICES[self.spending], (self.target_error or 1) / 3)

    @property
    def people_wanted(self) -> int:
        """How many must have turned up before we stop expecting more. It takes three to break a tie."""
        return self.min_votes if "min_votes" in self.model_fields_set else min(3, self.max_votes)

    def question(self, name: str) -> QuestionPolicy:
        return self.questions.get(name, QuestionPolicy())


def make_policy(values: Mapping[str, Any]) -> Policy:
    try:
        return Policy.model_validate(values)
    except ValidationError as error:
        raise UserError(f"The policy cannot hold. {explain(error, Policy)}") from None


def plain_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    return {str(key).strip().lower().replace("-", "_"): value for key, value in values.items()}


def explain(error: ValidationError, model: type[BaseModel]) -> str:
    """Name each key and what it allows. Values are left out: one may be a secret."""
    sentences = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        field = model.model_fields.get(key := "exclude_since" if key.startswith("exclude_since.") else key)
        if field and field.description:
            sentences.append(f"{key} must be {field.description}.")
        else:
            sentences.append(f"{key + ': ' if key else ''}{problem['msg'].removeprefix('Value error, ')}.")
    return " ".join(sentences)
