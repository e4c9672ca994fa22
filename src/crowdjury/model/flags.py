"""The columns in which the table of annotators says who is flagged, and for what."""

FLAG_SORTS = ("guessing", "leaning", "very_fast", "skips_often", "answers_alike", "accuracy_fell")
FLAG_COLUMNS = ("flagged", *FLAG_SORTS, "flag_evidence")
