import numpy as np
import pandas as pd
from typer.testing import CliRunner

from crowdjury.cli import app


def infer(*flags, spell=str, slip=lambda rng, star: np.clip(star + rng.integers(-1, 2), 1, 5)):
    """What `infer` says of four people's stars for 30 films."""
    rng = np.random.default_rng(0)
    rows = [(n, worker, spell(int(slip(rng, 1 + n % 5)))) for n in range(30) for worker in "abcd"]
    pd.DataFrame(rows, columns=["task", "worker", "rating"]).to_csv("votes.csv", sep=";", index=False)
    result = CliRunner().invoke(app, ["infer", "votes.csv", "--out", "out", *flags])
    return result.output + str(result.exception or "")


def test_the_terminal_and_the_report_say_what_counts_as_right(tmp_path):
    assert "count as right within 1 " in infer("--kind", "rating")
    assert "counts as right within 1 of" in (tmp_path / "out/report.html").read_text()


def test_an_experts_answer_far_off_the_scale_is_pointed_out(tmp_path):
    (tmp_path / "gold.csv").write_text("task,label\n1,6\n2,45\n")
    printed = infer("--kind", "rating", "--gold", "gold.csv")
    assert "row 3: 45 is far from the votes, which run from 1 to 5" in printed and "1 in all" in printed


def test_stars_are_pointed_to_their_kind_and_numbered_classes_are_not():
    assert "--kind rating" in infer()
    assert "--kind rating" not in infer(slip=lambda rng, label: rng.integers(1, 6) if rng.random() < 0.4 else label)


def test_a_missing_value_among_numbered_classes_is_pointed_out():
    assert "'NA' counts as a class" in infer(spell=lambda star: "NA" if star == 3 else star)
