"""Which of two things is better: a Pairwise control, or Choices that the policy maps to sides."""
