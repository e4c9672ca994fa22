"""Another kind's question, asked of each part of a task: of each region, or of each item of a list.

An answer is a sorted JSON list of places, and each one's `label` is the other kind's answer about it.
"""
