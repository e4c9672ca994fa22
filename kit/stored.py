"""A prediction as format 1 stored it. Never edit these literals."""

from crowdjury.model.tasks import Prediction

META = {"text": ["left 97% (3 votes)"], "by": "crowdjury", "format": 1, "status": "settled", "hard": True, "votes": 3}
META |= {"confidence": 0.97, "flags": ["cj_settled", "cj_hard"], "verdict": "left"}
META |= {"left_rank": 10, "right_rank": 40, "ranked_items": 100}
STORED = Prediction.of(
    1, 0.97, [{"meta": META, "from_name": "pw", "to_name": "a", "type": "pairwise", "value": {"selected": "left"}}]
)
