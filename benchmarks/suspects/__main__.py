"""Finding wrong labels, mending them, and what it costs. cleanlab is the peer."""

from benchmarks import command
from benchmarks.suspects.finding import crowds, lone_labels
from benchmarks.suspects.mending import mending
from benchmarks.suspects.speed import speed

command.run(lone_labels, crowds, mending, speed)
