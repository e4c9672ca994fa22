from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.replay import Replay
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.policy import make_policy
from kit.builders import annotation, task

PRICE = '<View><Text name="text" value="$text"/><Number name="price" toName="text"/></View>'


def test_a_verdict_within_the_tolerance_is_no_error_and_the_baseline_is_our_own_engine():
    def price(amount):
        return [{"from_name": "price", "to_name": "text", "type": "number", "value": {"number": amount}}]

    tasks = [task(n, [annotation(w, price(10 * n + (w * n % 7) / 10)) for w in range(1, 6)]) for n in range(1, 9)]
    policy = make_policy({"questions": {"price": {"tolerance": 2}}})
    rows = list(Replay(collect_ballots(tasks, parse_config(PRICE)), policy).rows([0.9]))
    assert {row["policy"] for row in rows} == {
        "yours",
        "tie-break",
        "thrifty",
        "usual",
        "careful",
        "crowdjury",
        "fixed",
    }
    assert {row["error_pct"] for row in rows} == {0}
    assert 0 < rows[0]["score"] < 0.5  # the RMSE
