from benchmarks.pairs import calibration, constants, paper, public, robustness, speed, suggest
from benchmarks.pairs.running import main

main(public.run, constants.run, paper.run, calibration.run, robustness.run, suggest.run, speed.run)
