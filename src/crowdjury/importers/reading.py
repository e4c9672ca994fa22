"""The way in: files and options to the ballots and the policy that `judge` takes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.importers.candidates import candidates
from crowdjury.importers.checks import check_files, check_shared_answers
from crowdjury.importers.formats import Export, decode, load_all, load_piece, read_bytes
from crowdjury.importers.gold import add_gold
from crowdjury.importers.merge import merge, with_names
from crowdjury.importers.models import add_models
from crowdjury.importers.paths import short_names, without_folders
from crowdjury.importers.proposals import propose
from crowdjury.importers.saved_votes import is_saved_votes, read_saved_votes
from crowdjury.importers.studio_forms import as_tasks, own_id
from crowdjury.importers.studio_json import read_export
from crowdjury.importers.studio_rows import is_export, read_rows
from crowdjury.importers.tables import read_table
from crowdjury.labelstudio.config import MAX_XML_BYTES, parse_config
from crowdjury.model.ballots import UNKNOWN_CONTROL, Ballots
from crowdjury.model.policy import Policy, engine_name, make_policy
from crowdjury.model.questions import Form
from crowdjury.settings import load_policy
from crowdjury.sheets.limits import check_questions
from crowdjury.sheets.options import FILE_PER_PERSON, SHEET_PER_PERSON, InputOptions
from crowdjury.sheets.scales import SCALE
from crowdjury.sheets.sheet import Sheet, listing
from crowdjury.sheets.source import Source, with_settings
from crowdjury.sheets.spelling import lookalikes
from crowdjury.sheets.unclear import NoColumnError, UnclearError

Progress = Callable[[Path, int, int], None]  # given the file, the tasks read so far, and their total (0 if unknown)
Loaded = dict[tuple[Path, str | None], list[Sheet]]  # by file and --sheet, so that trying a reading parses nothing

_EXPORT_NAME = re.compile(r"project-([0-9]{1,18})-at-")  # as Label Studio names a download


def read_votes(
    paths: Sequence[Path], options: InputOptions, progress: Progress = lambda *_: None
) -> tuple[Ballots, Policy]:
    """Read and merge `paths`. The policy is the config file's, with what the options and the columns imply.

    Where that would take a guess, raise ProposalError with the readings that fit.
    """
    loaded: Loaded = {}
    try:
        return _read(paths, options, progress, loaded)
    except UnclearError as unclear:
        raise propose(unclear, lambda tried: _read(paths, tried, progress, loaded)[0], options) from None


def _read(paths: Sequence[Path], options: InputOptions, progress: Progress, loaded: Loaded) -> tuple[Ballots, Policy]:
    # What is quick to check comes before the long read.
    engine = engine_name(options.engine)
    if engine and not any(engine in kind.engine.names for kind in kinds.every()):
        offered = " ".join(
            f"For the kind {kind.name}: {', '.join(kind.engine.names)}." for kind in kinds.every() if kind.engine.names
        )
        raise UserError(f"There is no engine {options.engine!r}. {offered}")
    policy = load_policy(config=options.config)
    for stated in (options.kind, *(question.kind for question in policy.questions.values())):
        if stated and stated not in kinds.NAMES:
            raise UserError(f"There is no kind {stated!r}. Choose from {', '.join(kinds.NAMES)}.")
    form = kinds.with_requested(_read_form(options.label_config), policy) if options.label_config else None
    given = set()
    for path in paths:
        if path.resolve() in given:
            raise UserError(f"{path} is given twice, which would count its votes twice.")
        given.add(path.resolve())

    inputs = _inputs(paths, options)
    if saved := next(filter(is_saved_votes, paths), None):
        if paths[1:] or form or options.key:
            raise UserError(f"{saved} holds a whole project, so it takes no other file, --label-config or --key.")
        votes = read_saved_votes(saved)
        policy = policy if options.config else make_policy(votes.policy)
        sources, names = [votes.source(str(saved), policy)], [saved.name]
        form = sources[0].ballots.form
    else:
        sources, names = _sources(inputs, form, policy, options, progress, loaded)
    # One person may never have chosen the steps that show a scale to have seven, and not five.
    scales = {(each.name, each.attributes.get(SCALE)) for source in sources for each in source.ballots.form.questions}
    if len(worded := [each for each in scales if each[1]]) > len(dict(worded)) and not options.choices:
        longest = max((scale or "" for _, scale in worded), key=lambda scale: (scale.count(";"), scale))
        sources, names = _sources(inputs, form, policy, replace(options, choices=longest), progress, loaded)
    notes = []
    if len(sources) == 1 and sources[0].from_studio and not saved:
        named = _EXPORT_NAME.match(paths[0].name)
        project = sources[0].project or (int(named[1]) if named else None)
        if (own := load_policy(project, config=options.config)) != policy:
            notes.append(f"The export is of project {project}, so [projects.{project}] of the config file applies.")
            policy = own
            if kinds.with_requested(read := sources[0].ballots.form, policy) != read:
                form = form and kinds.with_requested(form, policy)
                sources, names = _sources(_inputs(paths, options), form, policy, options, progress, loaded)
    for source in sources:
        policy = with_settings(policy, source.settings, override=False)

    ballots = merge([_under_policy(source, policy) for source in sources], names, options)
    if options.kind and (other := next((each for each in ballots.form.questions if each.kind != options.kind), None)):
        raise UserError(
            f"--kind is {options.kind!r}, but the answers to {other.name!r} are of the kind {other.kind!r}. "
            "Leave the flag out: it is for tables that come without a labeling config."
        )
    from_studio = all(source.from_studio for source in sources)
    for kind in kinds.every() if from_studio else ():
        ballots, policy = kind.codec.tables.complete(ballots, policy, options)
    if not (from_studio and form):  # else the answers are spelled as in the config, exactly as in the live project
        ballots = _respelled(ballots, policy)
    where = ", ".join(source.where for source in sources)
    notes += _check(ballots, policy, where)
    if not from_studio or (sources[1:] and not form):
        check_shared_answers(ballots, policy, where)
    ballots = replace(ballots, notes=(*ballots.notes, *dict.fromkeys(notes)))
    if engine:
        policy = with_settings(policy, {name: {"engine": engine} for name in _judged_by(engine, ballots.form)})
    ballots, policy = add_gold(ballots, policy, options, [source.gold for source in sources if source.gold])
    if options.models:
        ballots = add_models(ballots, policy, options, options.models)
    return without_folders(ballots, [*inputs, *filter(None, [options.gold, options.models])]), policy


def _read_form(path: Path) -> Form:
    xml = decode(str(path), read_bytes(path, MAX_XML_BYTES), None)
    try:
        form = parse_config(xml)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    check_questions(str(path), len(form.questions))
    return form


def _inputs(paths: Sequence[Path], options: InputOptions) -> dict[Path, Export | None]:
    """The inputs. A storage saves each task or annotation as a file, so a folder of those counts as one export."""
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
    return {each: exports.get(each) for each in (within.get(path, path) for path in paths)}


def _sources(
    inputs: Mapping[Path, Export | None],
    form: Form | None,
    policy: Policy,
    options: InputOptions,
    progress: Progress,
    loaded: Loaded,
) -> tuple[list[Source], list[str]]:
    """Each file's or sheet's votes, and a short name for it."""
    sources, names = [], []
    try:
        for path, name, content in _contents(inputs, form, options, loaded):
            progress(path, 0, 0)
            personal = len(inputs) > 1 or options.layout in (SHEET_PER_PERSON, FILE_PER_PERSON)
            source = _read_source(content, name if personal else None, form, policy, options, partial(progress, path))
            sources.append(with_names(source, options.renamed()))
            names.append(name)
    except NoColumnError as error:
        tables = [
            each
            for *_, each in _contents(inputs, form, options, loaded)
            if isinstance(each, Sheet) and not is_export(each)
        ]
        raise error.with_answers(candidates(tables, options)) from None
    asked = {each.name for source in sources for each in source.ballots.form.questions}
    check_questions(sources[-1].where, len(asked))
    check_files(sources, options)
    if unknown := [new for new in options.renamed().values() if new not in asked]:
        raise UserError(
            f"--same-question names no question of these files for {unknown[0]!r}. They ask {listing(asked)}."
        )
    return sources, names


def _contents(
    inputs: Mapping[Path, Export | None], form: Form | None, options: InputOptions, loaded: Loaded
) -> Iterator[tuple[Path, str, Sheet | Export]]:
    expected = [question.name for question in form.questions] if form else ()
    for (path, pieces), name in zip(inputs.items(), short_names(list(inputs)), strict=True):
        contents = [pieces] if pieces else _load(path, loaded, options, expected)
        titles = [each.title for each in contents if isinstance(each, Sheet) and each.title]
        if options.layout == SHEET_PER_PERSON and titles:
            yield from ((path, title, each) for title, each in zip(titles, contents, strict=True))
        elif titles[1:]:
            raise UnclearError(
                f"{path} has a table on each of the sheets {listing(titles)}.",
                *([] if options.layout else [["--layout", SHEET_PER_PERSON]]),
                *(["--sheet", title] for title in (titles if len(titles) == 2 else titles[:1])),
                advice=f"Pass --layout {SHEET_PER_PERSON} to read them all, or choose one with --sheet NAME.",
            )
        else:
            yield path, name, replace(contents[0], title="") if isinstance(contents[0], Sheet) else contents[0]


def _load(path: Path, loaded: Loaded, options: InputOptions, names: Iterable[str]) -> Sequence[Sheet | Export]:
    if (key := (path, options.sheet)) not in loaded:
        contents = load_all(path, options, names)
        if isinstance(contents[0], Export):  # too large to keep
            return contents
        loaded[key] = [each for each in contents if isinstance(each, Sheet)]
    return [replace(each, notes=[*each.notes]) for each in loaded[key]]


def _read_source(
    content: Sheet | Export,
    author: str | None,
    form: Form | None,
    policy: Policy,
    options: InputOptions,
    progress: Callable[[int, int], None],
) -> Source:
    own_roles = options.named("task") or options.named("worker") or options.named("question")
    if isinstance(content, Export):
        if own_roles:
            raise UserError(
                f"{content.where} is a JSON export, which has no columns. Export as CSV to use --column, or see --key."
            )
        return read_export(content, form, progress, options.renamed(), policy)
    if is_export(content) and not own_roles:
        return read_rows(content, form, policy, options)
    return read_table(content, form, policy, options, author)


def _under_policy(source: Source, policy: Policy) -> Source:
    form = source.ballots.form
    questions = tuple(kinds.under_policy(question, policy.question(question.name)) for question in form.questions)
    return replace(source, ballots=replace(source.ballots, form=replace(form, questions=questions)))


def _respelled(ballots: Ballots, policy: Policy) -> Ballots:
    answers, notes = ballots.answers.copy(), list(ballots.notes)
    for question in ballots.form.questions:
        given = answers["answer"][(answers["question"] == question.name) & (answers["answer"] != "")]
        joined = kinds.of(question).codec.tables.respell(question, policy.question(question.name), given, notes)
        answers.loc[given.index, "answer"] = joined
    return replace(ballots, answers=answers, notes=tuple(notes))


def _check(ballots: Ballots, policy: Policy, where: str) -> list[str]:
    """Refuse what is past a limit, and give the notes that are about all the files together."""
    questions, answers, notes = ballots.form.questions, ballots.answers, []
    for question in questions:
        notes += kinds.of(question).codec.tables.check(question, policy.question(question.name), ballots, where)
    if not (answers["reason"] == "").any():
        notes.append(f"There are no votes in {where}.")
    notes += lookalikes(ballots.models["model"].unique(), "models")
    if strangers := listing(answers.loc[answers["reason"] == UNKNOWN_CONTROL, "question"].unique(), 3):
        notes.append(f"Answers to the control {strangers} were set aside: it is no question here.")
    return notes


def _judged_by(engine: str, form: Form) -> list[str]:
    fitting = [question.name for question in form.questions if engine in kinds.of(question).engine.names]
    if form.questions and not fitting:
        kind = kinds.of(form.questions[0])
        names = ", ".join(kind.engine.names)
        advice = f"Choose from {names}." if names else "It has only one engine, so leave --engine out."
        raise UserError(f"These votes are of the kind {kind.name}, which {engine!r} cannot judge. {advice}")
    return fitting
