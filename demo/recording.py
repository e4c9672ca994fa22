"""Replay a file of real votes into Label Studio, one vote at a time, for as long as crowdjury asks for them."""

import random
from pathlib import Path
from xml.sax.saxutils import quoteattr

from crowdjury.errors import UserError
from crowdjury.importers.reading import read_votes
from crowdjury.judge.pipeline import judge
from crowdjury.live.stored.store import Store
from crowdjury.model.tasks import Id
from crowdjury.sheets.options import InputOptions
from kit.crowd import Result
from kit.stack import Stack
from kit.studio import choice, side

_SIDES = """<View style="display: grid; grid-template-columns: 1fr 1fr; gap: 1em">
<Text name="left" value="$left"/><Text name="right" value="$right"/></View>"""


class Recording:
    """The file's first question as a project. The file has no content, so a task shows its id, or its two items."""

    def __init__(self, path: Path) -> None:
        judgement = judge(*read_votes([path], InputOptions()))
        answers = judgement.answers
        if not judgement.questions or not (answers["reason"] == "").any():
            raise UserError(f"{path} has no votes to replay.")
        question = judgement.questions[0]
        votes = answers[(answers["question"] == question.name) & (answers["reason"] == "")]
        votes = votes.drop_duplicates(["task", "worker"])  # the label stream serves a task to a person once

        self.title, self.size = f"Replay of {path.parent.name}/{path.name}"[:50], len(votes)
        self.policy, self._pairwise = "", False
        data = {task: {"item": str(task)} for task in votes["task"]}
        items = judgement.tasks[judgement.tasks["question"] == question.name].set_index("task")[["left", "right"]]
        if items.dropna().empty:
            self.config = f'<View><Text name="item" value="$item"/>{_choices("item", set(votes["value"]))}</View>'
        else:
            data = {task: items.loc[task].to_dict() for task in data}
            self._pairwise = "tie" not in set(votes["value"])  # Pairwise has no tie
            control = '<Pairwise name="vote" toName="left,right"/>'
            self.policy = f"[projects.ID.questions.vote]\nper_task = {str(question.per_task).lower()}\n"
            if not self._pairwise:
                control = _choices("left", {"left", "tie", "right"})
                self.policy += 'sides = { left = "left", tie = "tie", right = "right" }\n'
            self.config = f"<View>{control}{_SIDES}</View>"
        self.tasks = list(data.values())
        self._votes = [
            list(zip(rows["worker"], rows["value"], strict=True)) for _, rows in votes.groupby("task", sort=False)
        ]
        for number, waiting in enumerate(self._votes):
            random.Random(number).shuffle(waiting)

    def replay(self, stack: Stack, project: int) -> int:
        """Fill the open slots round after round. Returns how many votes that took."""
        lead, accounts, used = stack.studio.lead, dict[Id, int](), 0
        while True:
            before = used
            for task, waiting in zip(Store(stack.redis, project).tasks(), self._votes, strict=True):
                for _ in range(0 if task.is_labeled else min(task.overlap - len(task.submitted), len(waiting))):
                    worker, value = waiting.pop()
                    if worker not in accounts:
                        address = f"recorded-{len(accounts) + 1}@example.com"
                        account = {"email": address, "username": address, "first_name": str(worker)[:100]}
                        accounts[worker] = lead.call("POST", "/api/users/", account)["id"]
                    lead.submit(int(task.id), self._result(value), completed_by=accounts[worker])
                    used += 1
                    if used % 100 == 0:
                        print(f"  {used:,} votes so far", flush=True)
            stack.settle(project, 3600)
            if used == before:
                return used

    def _result(self, value: str) -> Result:
        return side("vote", value) if self._pairwise else choice("vote", "left" if self.policy else "item", value)


def _choices(target: str, values: set[str]) -> str:
    options = "".join(f"<Choice value={quoteattr(value)}/>" for value in sorted(values))
    return f'<Choices name="vote" toName="{target}" showInline="true">{options}</Choices>'
