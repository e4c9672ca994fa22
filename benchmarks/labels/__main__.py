from benchmarks.command import run
from benchmarks.labels import (
    confidence,
    constants,
    copiers,
    dependence,
    drift,
    many_classes,
    mixups,
    models,
    public,
    simulations,
    speed,
    sweep,
)

if __name__ == "__main__":
    run(
        public.main,
        public.few_votes,
        public.fewer_workers,
        confidence.real,
        confidence.simulated,
        constants.main,
        simulations.main,
        sweep.main,
        speed.main,
        speed.steady,
        many_classes.main,
        models.main,
        copiers.main,
        dependence.main,
        drift.main,
        mixups.main,
    )
