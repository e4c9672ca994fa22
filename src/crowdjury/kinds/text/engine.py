"""Run the text engine on one question's votes."""

from dataclasses import replace

from crowdjury.engines import text
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.model.parameters import Parameters


class TextEngine(Engine):
    names, task_columns = text.METHODS, ("doubtful_words",)

    def fit(self, votes: Votes) -> Fit:
        if votes.policy.label_map:
            raise ValueError("texts take no `label_map`, so remove that key")
        cast, gold = votes.decoded(str)
        shared, found = text.fit(cast, gold, votes.policy.tolerance, votes.policy.engine)
        parameters = Parameters(shared, whole_only=cast.empty, lone_votes_assumed=not shared.compared)
        return Fit(parameters, found.workers, verdicts=_verdicts(votes, shared, found))

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        shared = parameters.shared_as(text.TextParameters)
        return _verdicts(votes, shared, text.predict(shared, *votes.decoded(str)))


def _verdicts(votes: Votes, shared: text.TextParameters, found: text.TextVerdicts) -> Verdicts:
    tasks = found.tasks.rename(columns={"answer": "verdict"}).assign(label=found.tasks["answer"])
    usual = round(1 - shared.accuracy, 3)
    question = replace(votes.question, tolerance=shared.tolerance, open_ended=shared.free, usual_error=usual)
    return Verdicts(question, tasks, found.weights)
