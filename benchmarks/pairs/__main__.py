from benchmarks import command
from benchmarks.pairs import (
    calibration,
    constants,
    fooling,
    leaks,
    models,
    paper,
    public,
    robustness,
    speed,
    suggest,
    voices,
)

if __name__ == "__main__":
    command.run(
        public.run,
        public.held_out,
        constants.run,
        paper.run,
        calibration.run,
        robustness.run,
        fooling.run,
        models.run,
        leaks.run,
        voices.run,
        suggest.run,
        speed.run,
    )
