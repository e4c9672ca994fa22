"""Run the soak, and judge how it ended."""

import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pandas as pd
from rq.registry import clean_registries

from benchmarks.live.soak import checks, gauges
from benchmarks.live.soak.faults import Faults
from benchmarks.live.soak.lead import Lead
from benchmarks.live.soak.losses import Losses
from benchmarks.live.soak.people import HISTORY, People
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.live.jobs.queue import open_queue
from kit.output import Output
from kit.processes import wait_for
from kit.stack import Stack

SETTINGS = {"CROWDJURY_SMALL_PROJECT": str(HISTORY // 2)}
SAMPLE_SECONDS, RESTING_SECONDS = 5, 40
FINISHING_SECONDS = 900  # a restart of Label Studio can leave a slot held, and its spare comes after ten minutes
REVIEWS = 1000  # more than the expert gives. The usual review would end, and leave the losses no copy to answer
MOST_RESTING_JOBS = 6  # the timer's, with room for one that confirms
CRASH = r"^Traceback.*(?:\n .*)+\n.*|project \d+: \w+ at$"  # in a log


def soak(stack: Stack, minutes: float, out: Output) -> bool:
    """For a stack that has started nothing yet. True if every check holds, and fails once it should."""
    run = Soak(stack)
    run.work(60 * minutes)
    found = run.check()
    figures = run.figures(found, minutes)
    for name, faults in found.items():
        _tell(name, faults)
    run.spoil()
    blind = [name for name, faults in run.findings().items() if not faults]
    print(f"  FAILED to notice damage: {', '.join(blind)}" if blind else "  After deliberate damage, each check fails.")
    _tell("no loss changes an export or the dashboard's verdicts", lost := list(Losses(run.lead).findings()))
    figures.loc["Changes to an export or the dashboard's verdicts, in the eight losses"] = ("0", len(lost))
    out.publish("live-soak", figures)
    return not (blind or lost or any(found.values()))


def _tell(check: str, faults: list[str]) -> None:
    print(f"  {'FAILED' if faults else 'holds'}: {check}", *faults[:10], sep="\n    ", flush=True)


class Soak:
    def __init__(self, stack: Stack) -> None:
        self.stack, self.server, self.people = stack, stack.start_server(), People(stack)
        self.project, self.lead = self.people.project, Lead(self.people)
        self.faults, self.samples = Faults(stack, self.project), list[gauges.Sample]()
        stack.run("connect", self.project, "--yes", "--expert", self.people.expert.email)
        stack.settle(self.project, 600)
        self.lead.act("policy", reviews=str(REVIEWS))
        for _ in range(4):  # each of the server's processes loads what the pages need
            self.lead.read_pages()

    def work(self, seconds: float) -> None:
        people, began = self.people, time.monotonic()
        pause = min(60, seconds / (len(self.faults.every) + 1))
        with ThreadPoolExecutor(len(people.team) + 4) as pool:
            try:
                crowd = [pool.submit(people.annotate, who) for who in range(len(people.team))]
                crowd += [pool.submit(people.answer_review), pool.submit(people.import_tasks)]
                faults = pool.submit(self.faults.strike, seconds, pause, people.stop)
                lead = pool.submit(self.lead.work, pause / 2, people.closing)
                threads = [*crowd, faults, lead]
                self._watch(threads, lambda: time.monotonic() > began + seconds and faults.done())
                people.closing.set()
                self._watch(threads, lead.done)
                deadline = time.monotonic() + FINISHING_SECONDS  # after which the checks name the tasks
                self._watch(threads, lambda: self.stack.wants_no_votes(self.project) or time.monotonic() > deadline)
            finally:
                people.closing.set()
                people.stop.set()
        self.minutes = (time.monotonic() - began) / 60

    def _watch(self, threads: list[Future], done: Callable[[], bool]) -> None:
        for number in count():
            for thread in threads:
                if thread.done():
                    thread.result()
            if done():
                return
            if number % 6 == 0:
                self.lead.read_pages()
            self.samples.append(gauges.sample(self.stack.redis, self.project, self.server.pid, self.faults.lasting.pid))
            time.sleep(SAMPLE_SECONDS)

    def check(self) -> dict[str, list[str]]:
        """Let the project rest with no help, and then have a fresh stack and `export` judge it anew."""
        stack, ended = self.stack, time.time()
        with suppress(TimeoutError):  # the checks will say what is left
            wait_for(lambda: (stack.state(self.project).health.confirmed_at or 0) > ended, "rest", 180, every=1)
        before = [stack.counter(name) for name in ("jobs", "writes")]
        time.sleep(RESTING_SECONDS)
        self.resting = [stack.counter(name) - old for name, old in zip(("jobs", "writes"), before, strict=True)]
        for worker in (self.faults.lasting, self.faults.mortal):
            worker.terminate()
            worker.wait(60)
        clean_registries(open_queue(stack.redis))  # as a worker does every ten minutes; killed jobs then expire

        stack.run("export", self.project, "--out", stack.folder / "export")
        self.undisturbed = checks.table((stack.folder / "export" / "tasks.csv").read_text())
        self._read()
        other_database = stack.environment["REDIS_URL"].removesuffix("/0") + "/1"
        with Stack(stack.studio, stack.folder / "fresh", other_database, **SETTINGS) as fresh:
            fresh.start_worker(CROWDJURY_PORT=str(stack.port))
            fresh.settle(self.project, 300)
        self.fresh_keys, self.fresh_writes = gauges.keys_of(fresh.redis), fresh.counter("writes")
        return self.findings() | {"the run was as planned, and nothing crashed": list(self._mishaps())}

    def _read(self) -> None:
        studio = self.stack.studio
        self.tasks, self.copies = studio.tasks(self.project), studio.tasks(self.people.review)
        self.saved = self.lead.saved_verdicts()
        self.keys = gauges.keys_of(self.stack.redis)

    def findings(self) -> dict[str, list[str]]:
        team, events = {user.id for user in self.people.team}, self.lead.orders + self.faults.done.total()
        found = {
            "no annotation is changed": checks.annotations([*self.tasks, *self.copies], self.people),
            "no task is stranded": checks.stranded(self.tasks, team),
            "the dashboard has the undisturbed verdicts": checks.saved_verdicts(self.saved, self.undisturbed),
            "the predictions have the undisturbed verdicts": checks.predictions(self.tasks, self.undisturbed),
            "memory is flat": checks.memory(self.samples),
            "Redis is flat": checks.redis(self.keys, self.fresh_keys, self.samples, events),
        }
        return {name: list(faults) for name, faults in found.items()}

    def _mishaps(self) -> Iterable[str]:
        jobs, writes = self.resting
        if jobs > MOST_RESTING_JOBS or writes:
            yield f"at rest, {jobs:.0f} jobs made {writes:.0f} writes in {RESTING_SECONDS} s"
        if self.fresh_writes:
            yield f"a fresh stack made {self.fresh_writes:.0f} writes"
        if max(self.lead.overspent) > len(self.people.team):  # each may hold a task as it closes
            yield f"budgets were passed by {self.lead.overspent} votes"
        if not any(sample.judged_alone for sample in self.samples):
            yield "no vote was seen to be judged between full fits"
        if not any(copy["annotations"] for copy in self.copies):
            yield "the expert answered nothing"
        yield from (f"{page} answered 500" for page in self.lead.crashes)
        for part in ("worker", "server"):
            # RQ logs an error of its own when Redis is emptied under a job.
            crashes = re.findall(CRASH, self.stack.log(part), re.MULTILINE)
            yield from (f"{part}.log has {crash!r}" for crash in crashes if "\nrq.exceptions." not in crash)

    def spoil(self) -> None:
        """Do the damage that the checks look for. Only the leak of memory is made up."""
        lead, (first, second, third, *_) = self.stack.studio.lead, self.tasks
        lead.call("PATCH", f"/api/annotations/{first['annotations'][0]['id']}/", {"lead_time": 1234})
        lead.call("PATCH", f"/api/tasks/{second['id']}/", {"overlap": 20, "is_labeled": True})
        ours = next(each for each in third["predictions"] if each["model_version"] == MODEL_VERSION)
        ours["result"][0]["meta"]["verdict"] = "another"
        lead.call("PATCH", f"/api/predictions/{ours['id']}/", {"task": third["id"], "result": ours["result"]})
        self.stack.redis.mset({f"leak:{number}": 1 for number in range(10)})
        self._read()
        self.saved.loc[0, "label"] = "another"
        size = len(self.samples)
        self.samples = [each._replace(worker=each.worker * (1 + at / size / 4)) for at, each in enumerate(self.samples)]

    def figures(self, found: dict[str, list[str]], minutes: float) -> pd.DataFrame:
        print(f"faults: {dict(self.faults.done)}\nactions: {dict(self.lead.done)}, in {self.lead.orders} tries")
        fits, new = self.stack.log("worker").count("fitted in full"), len(self.people.confirmed) - self.people.imported
        size = (
            f"{self.faults.done.total()} faults with `--minutes {minutes:g}`, {self.minutes:.0f} minutes of votes, "
            f"{self.lead.done.total()} actions, {fits} full fits, {new:,} new annotations, {len(self.tasks):,} tasks"
        )
        differ = sum(len(faults) for name, faults in found.items() if "undisturbed verdicts" in name)
        memory = "; ".join(
            "{}, {:.0f} to {:.0f} MB".format(part, *checks.memory_of(self.samples, part))
            for part in ("worker", "server")
        )
        peak, fresh = max(sample.keys.megabytes for sample in self.samples), self.fresh_keys
        redis = (
            f"{self.keys.megabytes / fresh.megabytes:.2f}, {peak / fresh.megabytes:.2f}, "
            f"{len(self.keys.lasting - fresh.lasting)}"
        )
        rows = {
            "The run": ("", size),
            "Annotations that differ from what was submitted": ("0", len(found["no annotation is changed"])),
            "Stranded tasks, once the stream is empty": ("0", len(found["no task is stranded"])),
            "Verdicts that differ from the undisturbed run's": ("0", f"{differ} of {len(self.undisturbed):,}"),
            "Memory, from the run's second sixth to its last": (f"{checks.MOST_GROWTH} times", memory),
            "Redis, against the fresh worker's: size, peak size, and more keys that never expire": (
                f"{checks.MOST_REDIS:g} times, {checks.MOST_REDIS_EVER:g} times, 5",
                redis,
            ),
            "Votes past each budget": ("one for each annotator", ", ".join(map(str, self.lead.overspent))),
        }
        return pd.DataFrame(rows, ["Limit", "Measured"]).T.rename_axis("Check")
