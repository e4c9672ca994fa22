"""A simulated team that works through a project as Label Studio's label stream would have it."""

from crowdjury.judge.context import Earlier
from kit.builders import annotation, judged, task


def spend(rng, size, accuracy, policy):
    """Rounds of one vote each, on the open task with the most votes. Returns the last judgement, and the truth."""
    truth, votes, earlier = rng.choice(["Y", "N"], size).tolist(), [[] for _ in range(size)], {}
    while True:
        judgement = judged(
            [task(n, rows) for n, rows in enumerate(votes)], policy=policy, pool=range(len(accuracy)), earlier=earlier
        )
        slots, cast = judgement.statuses["wanted"].tolist(), 0
        for worker in rng.permutation(len(accuracy)).tolist():
            free = [n for n in range(size) if slots[n] and all(row["completed_by"] != worker for row in votes[n])]
            if free:
                number = max(free, key=lambda n: len(votes[n]))
                right = rng.random() < accuracy[worker]
                votes[number].append(annotation(worker, "YN"[(truth[number] == "N") == right]))
                slots[number], cast = slots[number] - 1, cast + 1
        if not cast:
            return judgement, truth
        rows = judgement.tasks[["task", "question", "status", "votes", "label"]].itertuples(index=False)
        earlier = {(number, question): Earlier(*rest) for number, question, *rest in rows}
