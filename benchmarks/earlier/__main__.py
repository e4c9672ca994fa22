from benchmarks.command import run
from benchmarks.earlier import kinds, labels, models

if __name__ == "__main__":
    run(labels.public, labels.changes, kinds.main, models.saving, models.leaking)
