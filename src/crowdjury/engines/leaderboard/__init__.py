"""Leaderboards: a few models answer many prompts, and people compare their answers."""

from crowdjury.engines.leaderboard.planning import Plan, next_tasks, plan_evaluation
from crowdjury.engines.leaderboard.stopping import Answer, Goal, answer_goal

__all__ = ["Answer", "Goal", "Plan", "answer_goal", "next_tasks", "plan_evaluation"]
