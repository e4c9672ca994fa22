from benchmarks.labels import constants, public, simulations, speed, sweep
from benchmarks.labels.command import run

run(public.main, constants.main, simulations.main, sweep.main, speed.main)
