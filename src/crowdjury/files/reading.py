"""The way in: files and options to the ballots and the policy that `judge` takes."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

from crowdjury.engines import labels, pairs
from crowdjury.errors import UserError
from crowdjury.files.formats import Export, decode, load, read_bytes
from crowdjury.files.gold import add_gold
from crowdjury.files.limits import MAX_CLASSES, MAX_QUESTIONS
from crowdjury.files.merge import merge, short_names
from crowdjury.files.options import InputOptions
from crowdjury.files.pair_table import read_pairs, side_columns
from crowdjury.files.sheet import listing
from crowdjury.files.sides import place_sides
from crowdjury.files.source import Source
from crowdjury.files.spelling import join_labels
from crowdjury.files.studio_json import read_export
from crowdjury.files.studio_rows import is_export, read_rows
from crowdjury.files.vote_table import read_labels
from crowdjury.judge.ballots import UNKNOWN_CONTROL, Ballots
from crowdjury.judge.votes import is_comparison
from crowdjury.labelstudio.questions import MAX_XML_BYTES, Form, parse_config
from crowdjury.settings import Policy, load_policy

Progress = Callable[[Path, int, int], None]  # told the file, how much of it is read, and its whole; 0 if unknown

_EXPORT_NAME = re.compile(r"project-([0-9]{1,18})-at-")  # as Label Studio names a download


def read_votes(
    paths: Sequence[Path], options: InputOptions, progress: Progress = lambda *_: None
) -> tuple[Ballots, Policy]:
    """Read and merge `paths`. The policy is the config file's, with what the options and the columns imply."""
    # What is quick to check comes before the long read.
    engine = _engine(options.engine)
    policy = load_policy(config=options.config)
    form = _read_form(options.label_config) if options.label_config else None
    for first, second in combinations(paths, 2):
        if first.resolve() == second.resolve():
            raise UserError(f"{second} is given twice, which would count its votes twice.")

    names, notes = short_names(paths), []
    sources = [
        _read_source(path, name if len(paths) > 1 else None, form, policy, options, partial(progress, path))
        for path, name in zip(paths, names, strict=True)
    ]
    if len(sources) == 1 and sources[0].from_studio:
        named = _EXPORT_NAME.match(paths[0].name)
        project = sources[0].project or (int(named[1]) if named else None)
        if (own := load_policy(project, config=options.config)) != policy:
            notes.append(f"The export is of project {project}, so [projects.{project}] of the config file applies.")
            policy = own
    for source in sources:
        policy = _with_settings(policy, source.settings, override=False)

    ballots = merge(sources, names, policy, options)
    from_studio = all(source.from_studio for source in sources)
    if from_studio:
        ballots, settings = place_sides(ballots, policy, options)
        policy = _with_settings(policy, settings, override=True)
    if not (from_studio and form):  # else the choices are the config's own, exactly as in the live project
        ballots = join_labels(ballots, policy)
    ballots = _checked(replace(ballots, notes=(*ballots.notes, *notes)), ", ".join(source.where for source in sources))
    if engine:
        policy = _with_settings(policy, _engine_settings(engine, ballots.form, policy), override=True)
    return add_gold(ballots, policy, options, options.gold) if options.gold else (ballots, policy)


def _read_form(path: Path) -> Form:
    xml = decode(str(path), read_bytes(path, MAX_XML_BYTES), None)
    try:
        return parse_config(xml)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _read_source(
    path: Path,
    author: str | None,
    form: Form | None,
    policy: Policy,
    options: InputOptions,
    progress: Callable[[int, int], None],
) -> Source:
    progress(0, 0)
    content = load(path, options, [question.name for question in form.questions] if form else ())
    own_roles = options.named("task") or options.named("worker")
    if isinstance(content, Export):
        if own_roles:
            raise UserError(
                f"{path} is a JSON export, which has no columns. Export as CSV to use --column, or see --key."
            )
        return read_export(content, form, progress)
    if is_export(content) and not own_roles:
        return read_rows(content, form, options)
    sheet, notes = content.without_rejected()
    if sides := side_columns(sheet, form, policy, options):
        source = read_pairs(sheet, sides, form, policy, options, author)
    else:
        source = read_labels(sheet, form, policy, options, author)
    return replace(source, ballots=replace(source.ballots, notes=(*notes, *source.ballots.notes)))


def _checked(ballots: Ballots, where: str) -> Ballots:
    questions, answers = ballots.form.questions, ballots.answers
    if len(questions) > MAX_QUESTIONS:
        raise UserError(f"{where}: {len(questions):,} questions are over the limit of {MAX_QUESTIONS}.")
    for question in questions:
        given = answers.loc[(answers["question"] == question.name) & (answers["reason"] == ""), "answer"].unique()
        if not question.choices and len(given) > MAX_CLASSES:
            raise UserError(
                f"{where}: {question.name!r} has {len(given):,} different labels ({listing(given, 3)}), over the "
                f"limit of {MAX_CLASSES}. If the labels are in another column, pass --column label=NAME."
            )
    strangers = answers.loc[answers["reason"] == UNKNOWN_CONTROL, "question"].unique()
    notes = [] if (answers["reason"] == "").any() else [f"There are no votes in {where}."]
    if len(strangers):
        notes.append(f"Answers to the control {listing(strangers, 3)} were set aside: it is no question here.")
    return replace(ballots, notes=(*ballots.notes, *notes))


def _engine(name: str | None) -> str | None:
    engine = name.strip().lower().replace("_", "-") if name else None
    if engine and engine not in (*labels.ENGINES, *pairs.ENGINES):
        raise UserError(
            f"There is no engine {name!r}. For labels: {', '.join(labels.ENGINES)}. "
            f"For comparisons: {', '.join(pairs.ENGINES)}."
        )
    return engine


def _engine_settings(engine: str, form: Form, policy: Policy) -> dict[str, dict[str, Any]]:
    """The engine for each question of its kind."""
    ranks = engine in pairs.ENGINES
    fitting = [each.name for each in form.questions if is_comparison(each, policy.question(each.name)) == ranks]
    if form.questions and not fitting:
        kind, choices = ("labels", labels.ENGINES) if ranks else ("comparisons", pairs.ENGINES)
        raise UserError(f"These votes are {kind}, which {engine!r} cannot judge. Choose from {', '.join(choices)}.")
    return {name: {"engine": engine} for name in fitting}


def _with_settings(policy: Policy, settings: Mapping[str, Mapping[str, Any]], *, override: bool) -> Policy:
    questions = dict(policy.questions)
    for name, values in settings.items():
        own = policy.question(name)
        changes = {key: value for key, value in values.items() if override or getattr(own, key) is None}
        questions[name] = own.model_copy(update=changes)
    return policy.model_copy(update={"questions": questions})
