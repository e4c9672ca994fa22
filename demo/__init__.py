"""`make demo`: a real Label Studio, crowdjury, and a simulated crowd. The tests and benchmarks use its parts too."""
