"""The live loop under load, against a real Label Studio."""

import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from benchmarks.live import projects
from crowdjury.labelstudio.predictions import metas
from crowdjury.live.jobs.polling import VOTING_SECONDS
from crowdjury.live.stored.store import Store, lock_key
from crowdjury.live.syncing.mirror import LOOK_BACK
from kit.output import Output
from kit.processes import wait_for
from kit.proxy import Proxy
from kit.stack import Stack


def rows(*measured: tuple[str, str, str]) -> pd.DataFrame:
    return pd.DataFrame(measured, columns=["Measure", "Measured", "Target"]).set_index("Measure")


def _delay(delays: list[float]) -> str:
    return "{:.2f} s at the median, {:.2f} s at p95".format(*np.percentile(delays, [50, 95]))


def latency(stack: Stack, out: Output, votes: int = 150) -> None:
    """One vote a second through the label stream of a 2,000-task project that is a third done."""
    project = projects.create(stack.studio, 2000, 700)
    stack.run("connect", project, "--yes")
    stack.settle(project, 900)
    time.sleep(LOOK_BACK)
    writes = stack.counter("writes")
    delays = _vote_steadily(stack, [project], votes)
    stack.settle(project, 900)
    table = rows(
        ("Delay", _delay(delays), "2 s, 5 s"),
        ("Writes to Label Studio a vote", f"{(stack.counter('writes') - writes) / len(delays):.1f}", "3"),
    )
    out.publish("live-latency", table)
    stack.studio.lead.call("DELETE", f"/api/projects/{project}/")


def polling(stack: Stack, out: Output) -> None:
    """The same project in a stock Label Studio, which calls nobody: a vote a second, and then votes far apart."""
    project = projects.create(stack.studio, 2000, 700)
    _connect_polled(stack, project)
    _vote_steadily(stack, [project], 1)  # the first vote after a pause is measured by `idle`
    measured = []
    for votes, pause in ((60, 1), (12, 4.3)):
        stack.settle(project, 900)
        delays = _vote_steadily(stack, [project], votes, pause)
        measured.append((f"Delay of {votes} votes, {pause} s apart", _delay(delays), "4 s at the median"))
    out.publish("live-polling", rows(*measured))


def idle(stack: Stack, proxy: Proxy, minutes: float, out: Output) -> None:
    """Count every request through `proxy` for a polled project with a review, beside five that are not ours."""
    project, *_ = [projects.create(stack.studio, tasks, tasks // 3) for tasks in (200, 3, 3, 3, 3, 3)]
    _connect_polled(stack, project)
    stack.run("review", project)
    stack.settle(project, 900)
    time.sleep(VOTING_SECONDS + 15)
    before = len(proxy.seen)
    time.sleep(60 * minutes)
    paths = Counter(re.sub(r"\d+", "N", path.partition("?")[0]) for _, path in proxy.seen[before:])
    (delay,) = _vote_steadily(stack, [project], 1)
    print(dict(paths.most_common()))
    table = rows(
        ("Requests a minute", f"{paths.total() / minutes:.1f}", "4"), ("Delay of the next vote", f"{delay:.0f} s", "")
    )
    out.publish("live-idle", table)


def _connect_polled(stack: Stack, project: int) -> None:
    stack.run("connect", project, "--yes")
    stack.settle(project, 900)
    if stack.studio.lead.call("GET", "/api/webhooks/", project=project):
        raise RuntimeError("This Label Studio took a webhook, so polling cannot be measured alone.")


def join(stack: Stack, out: Output) -> None:
    """Join a project of 10,000 tasks and 30,000 votes, reopening aside; then a burst of webhooks, and one vote."""
    studio = stack.studio
    small, large = projects.create(studio, 101, 100), projects.create(studio, 10_001, 10_000)
    stack.config.write_text(f"[projects.{small}]\nreopen = false\n[projects.{large}]\nreopen = false\n")
    time.sleep(LOOK_BACK)
    began = time.monotonic()
    studio.lead.send("GET", f"/api/projects/{large}/export", exportType="JSON", download_all_tasks="true")
    export = time.monotonic() - began

    began = time.monotonic()
    stack.run("connect", large, "--yes")
    wait_for(lambda: stack.state(large).health.synced_at, "the join", 1800)
    ratio = (time.monotonic() - began) / export
    measured = [("Joining, against Label Studio's own export", f"{ratio:.1f} times its {export:.0f} s", "3 times")]

    stack.run("connect", small, "--yes")
    for name, project in (("100", small), ("10,000", large)):
        stack.settle(project, 900)
        time.sleep(LOOK_BACK + 1)
        stack.settle(project, 900)
        before = [stack.counter(counter) for counter in ("reads", "writes")]
        last = Store(stack.redis, project).tasks()[-1]
        studio.user(projects.TEAM[0]).submit(int(last.id), projects.vote(0, 0))
        wait_for(lambda p=project, t=last: Store(stack.redis, p).tasks([t.id])[0].ours, "the prediction")
        time.sleep(5)  # for the job that checks the write, but not for the full fit of a quiet project
        reads, writes = np.subtract([stack.counter(c) for c in ("reads", "writes")], before)
        measured.append((f"One new vote at {name} tasks: reads, writes", f"{reads:.0f}, {writes:.0f}", "no growth"))
    out.publish("live-join", rows(*measured, *_burst(stack, large)))
    for project in (small, large):
        studio.lead.call("DELETE", f"/api/projects/{project}/")


def many_projects(stack: Stack, out: Output, count: int = 20, seconds: int = 100) -> None:
    """One vote a second and then two, spread over 20 projects, on two workers."""
    stack.start_worker()
    made = [projects.create(stack.studio, 200, 30) for _ in range(count)]
    for project in made:
        stack.run("connect", project, "--yes")
    measured = []
    for rate in (1, 2):
        for project in made:
            stack.settle(project, 900)
        began = time.monotonic()
        delays = _vote_steadily(stack, made, rate * seconds, pause=1 / rate)
        # Only as many votes wait for a verdict as there are annotators, so overload shows as a lower rate.
        reached = len(delays) / (time.monotonic() - began)
        delay = f"{np.median(delays):.2f} s at the median, {max(delays):.2f} s at most"
        measured.append((f"Delay, with {rate} a second offered", delay, "all stay current"))
    measured.append((f"Votes a second reached, of those {rate}", f"{reached:.1f}", ""))
    out.publish("live-projects", rows(*measured))


def _burst(stack: Stack, project: int) -> list[tuple[str, str, str]]:
    jobs = stack.counter("jobs")
    stack.config.write_text(f"[projects.{project}]\nreopen = false\nbudget = 1000000\n")  # a new policy forces a fit
    stack.send_webhook(project)
    wait_for(lambda: stack.redis.exists(lock_key(project)), "the fit to start", every=0.005)
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: stack.send_webhook(project), range(1000)))
    wait_for(lambda: not stack.redis.exists(lock_key(project), f"crowdjury:hints:{project}"), "the jobs to end")
    time.sleep(1)
    slowest = np.percentile([reply.elapsed.total_seconds() for reply in replies], 99)
    if refused := sum(not reply.ok for reply in replies):
        raise RuntimeError(f"{refused} webhooks were refused.")
    return [
        ("1,000 webhooks in a burst, during a fit: jobs caused", f"{stack.counter('jobs') - jobs - 1:.0f}", "3"),
        ("Their p99, as a share of Label Studio's 1 s timeout", f"{slowest:.2f}", "0.1"),
    ]


def _vote_steadily(stack: Stack, made: list[int], votes: int, pause: float = 1.0) -> list[float]:
    """Seconds from each Submit's start until its vote is counted in the stored prediction."""
    crowd, start = [stack.studio.user(name) for name in projects.TEAM], time.monotonic()

    def one(turn: int) -> float:
        time.sleep(max(start + turn * pause - time.monotonic(), 0))
        annotator, project = turn % len(crowd), made[turn % len(made)]
        task = wait_for(lambda: crowd[annotator].next_task(project), "a task", every=1)
        began = time.time()
        row = crowd[annotator].submit(task["id"], projects.vote(annotator, task["inner_id"] - 1))

        def counted() -> bool:  # the mirror takes a prediction only once Label Studio has stored it
            (now,) = Store(stack.redis, project).tasks([task["id"]])
            place = next((at for at, annotation in enumerate(now.annotations) if annotation.id == row["id"]), None)
            return place is not None and bool(now.ours) and metas(now.ours[0].result)["label"]["votes"] > place

        wait_for(counted, "the prediction", 300, every=0.03)
        return time.time() - began

    with ThreadPoolExecutor(len(crowd)) as pool:
        return list(pool.map(one, range(votes)))
