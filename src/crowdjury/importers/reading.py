"""The way in: files and options to the ballots and the policy that `judge` takes."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from crowdjury.engines import labels, pairs
from crowdjury.errors import UserError
from crowdjury.importers.formats import Export, decode, load, load_piece, read_bytes
from crowdjury.importers.gold import add_gold
from crowdjury.importers.limits import MAX_CLASSES, MAX_QUESTIONS
from crowdjury.importers.merge import endings, merge, short_names
from crowdjury.importers.options import InputOptions
from crowdjury.importers.pair_table import read_pairs, side_columns
from crowdjury.importers.platforms import as_votes, recognise
from crowdjury.importers.sheet import Sheet, listing
from crowdjury.importers.sides import leaderboard_hints, place_sides
from crowdjury.importers.source import Source
from crowdjury.importers.spelling import join_labels
from crowdjury.importers.studio_forms import as_tasks, own_id
from crowdjury.importers.studio_json import read_export
from crowdjury.importers.studio_rows import is_export, read_rows
from crowdjury.importers.vote_table import read_labels
from crowdjury.importers.wide import as_long
from crowdjury.kinds.comparison.layout import is_comparison
from crowdjury.labelstudio.config import MAX_XML_BYTES, parse_config
from crowdjury.model.ballots import UNKNOWN_CONTROL, Ballots
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form
from crowdjury.settings import load_policy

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
    given = set()
    for path in paths:
        if path.resolve() in given:
            raise UserError(f"{path} is given twice, which would count its votes twice.")
        given.add(path.resolve())

    wholes = _wholes(paths, options)
    names, notes, sources = short_names(list(wholes)), [], []
    for (path, pieces), name in zip(wholes.items(), names, strict=True):
        progress(path, 0, 0)
        content = pieces or load(path, options, [question.name for question in form.questions] if form else ())
        author = name if len(wholes) > 1 else None
        sources.append(_read_source(content, author, form, policy, options, partial(progress, path)))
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
    notes += leaderboard_hints(ballots, policy)
    ballots = _checked(replace(ballots, notes=(*ballots.notes, *notes)), ", ".join(source.where for source in sources))
    if engine:
        policy = _with_settings(policy, _engine_settings(engine, ballots.form, policy), override=True)
    if options.gold:
        ballots, policy = add_gold(ballots, policy, options, options.gold)
    return _without_folders(ballots, [*wholes, *filter(None, [options.gold])]), policy


def _without_folders(ballots: Ballots, paths: list[Path]) -> Ballots:
    short = {str(path): name for path, name in zip(paths, endings(paths), strict=True) if path.parent != Path()}
    if not short:
        return ballots
    typed = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))
    return replace(ballots, notes=tuple(typed.sub(lambda found: short[found[0]], note) for note in ballots.notes))


def _read_form(path: Path) -> Form:
    xml = decode(str(path), read_bytes(path, MAX_XML_BYTES), None)
    try:
        return parse_config(xml)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _wholes(paths: Sequence[Path], options: InputOptions) -> dict[Path, Export | None]:
    """The files, less those that hold one task or annotation each: a folder's make one export, under its name."""
    found: dict[Path, dict[Path, msgspec.Raw]] = {}
    for path in paths if len(paths) > 1 else ():
        if piece := load_piece(path, options):
            found.setdefault(path.absolute().parent if path.parent == Path() else path.parent, {})[path] = piece
    exports: dict[Path, Export] = {}
    within: dict[Path, Path] = {}
    for folder, pieces in found.items():
        # Where an id comes twice, the files are from different servers.
        if len(pieces) > 1 and len(set(map(own_id, pieces.values()))) == len(pieces):
            exports[folder] = Export(str(folder), as_tasks(str(folder), list(pieces.values())))
            within |= dict.fromkeys(pieces, folder)
    return {whole: exports.get(whole) for whole in (within.get(path, path) for path in paths)}


def _read_source(
    content: Sheet | Export,
    author: str | None,
    form: Form | None,
    policy: Policy,
    options: InputOptions,
    progress: Callable[[int, int], None],
) -> Source:
    own_roles = options.named("task") or options.named("worker")
    if isinstance(content, Export):
        if own_roles:
            raise UserError(
                f"{content.where} is a JSON export, which has no columns. Export as CSV to use --column, or see --key."
            )
        return read_export(content, form, progress)
    if is_export(content) and not own_roles:
        return read_rows(content, form, options)
    chosen = bool(options.named("label"))
    platform = recognise(content.where, content.cells)
    if platform:
        sheet, options, notes = as_votes(content, platform, options)
    else:
        sheet, options, notes = as_long(content, options, alone=not author)
    if sides := side_columns(sheet, form, policy, options):
        source = read_pairs(sheet, sides, form, policy, options, author)
    else:
        source = read_labels(sheet, form, policy, options, author, chosen)
    ballots = replace(source.ballots, notes=(*notes, *source.ballots.notes))
    return replace(source, ballots=ballots, known_people=bool(platform))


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
