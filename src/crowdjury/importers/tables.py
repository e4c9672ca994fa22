"""Read one table of votes: by its platform's signature or its layout, and then by its columns."""

from dataclasses import replace

from crowdjury import kinds
from crowdjury.importers.layouts import ROW_NUMBER, as_long
from crowdjury.importers.model_columns import beside_single_labels
from crowdjury.importers.platforms import as_votes, recognise
from crowdjury.importers.probabilities import with_probabilities
from crowdjury.importers.vote_table import read_long
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form
from crowdjury.sheets.limits import check_questions
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet
from crowdjury.sheets.source import Source


def read_table(sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions, author: str | None) -> Source:
    """`author` names the file or the sheet, where it may be one person's work."""
    sheet = sheet if author or recognise(sheet.where, sheet.cells) else beside_single_labels(sheet, options)
    return with_probabilities(sheet, options, lambda rest, told: _read_votes(rest, form, policy, told, author))


def _read_votes(sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions, author: str | None) -> Source:
    chosen, gold = bool(options.named("label")), None
    if platform := recognise(sheet.where, sheet.cells):
        sheet, options, gold = as_votes(sheet, platform, options)
    sheet, options = as_long(sheet, options, alone=not author)
    readers = [kinds.named(options.kind)] if options.kind else kinds.every()
    own = (kind.codec.tables.read_table(sheet, form, policy, options, author) for kind in readers)
    if source := next(filter(None, own), None):
        source = _by_question(source, sheet, options)
    source = source or read_long(sheet, form, policy, options, author, chosen)
    if ROW_NUMBER in sheet.cells:
        source = replace(source, ballots=replace(source.ballots, numbered="--column"))
    return replace(source, known_people=bool(platform or sheet.title), gold=gold)


def _by_question(source: Source, sheet: Sheet, options: InputOptions) -> Source:
    """A kind's own reader gives one question, with an answer for each row. A column may say that there are several."""
    # Beside two things to compare, a column that is called `question` is their prompt.
    if not (column := sheet.find("question", options, [sheet.column("question")])):
        return source
    ballots, rows = source.ballots, replace(sheet, notes=[]).without_remarks()
    if len(rows.cells) != len(ballots.answers):
        rows = rows.rows(rows.text(rows.need("worker", options)) != "")
    if len(rows.cells) != len(ballots.answers):
        sheet.fail("some rows have no vote. Remove them.")
    names, (question,) = rows.filled(column, "question"), ballots.form.questions
    check_questions(sheet.where, names.nunique())
    form = replace(ballots.form, questions=tuple(replace(question, name=name) for name in names.unique()))
    ballots = replace(
        ballots, form=form, answers=ballots.answers.assign(question=names.set_axis(ballots.answers.index))
    )
    return replace(source, ballots=ballots, settings=dict.fromkeys(names.unique(), source.settings[question.name]))
