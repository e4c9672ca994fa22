"""Each way of losing the lead's work, one after the other, once the votes have stopped. None may change an export."""

import json
import shutil
from collections.abc import Iterator
from itertools import count, islice

from benchmarks.live.soak import checks, work
from benchmarks.live.soak.lead import Lead
from crowdjury.live.jobs.queue import ProjectQueue
from crowdjury.live.stored.store import known_projects
from kit.processes import wait_for
from kit.studio import User

PATIENCE = 600


class Losses:
    """For a stack with a server and no worker."""

    def __init__(self, lead: Lead) -> None:
        self.lead, self.people, self.stack = lead, lead.people, lead.stack
        self.project, self.owner, self.member = self.people.project, self.stack.studio.lead, self.people.team[0]
        self.stack.environment["CROWDJURY_SMALL_PROJECT"] = "1000000"  # a large one waits for quiet before each fit
        self.exports, self.worker = count(), self.stack.start_worker()
        self.every = (
            self.stale_form_is_saved,
            self.annotator_edits_the_leads_answer,
            self.token_becomes_another_persons,
            self.expert_leaves,
            self.review_is_deleted,
            self.backend_is_deleted,
            self.our_store_is_lost,
            self.project_is_disconnected,
        )

    def findings(self) -> Iterator[str]:
        """First there is work to lose: somebody is set aside, and experts overrule verdicts."""
        stack = self.stack
        stack.run("connect", self.project, "--yes")
        (self.stale_form,) = self.owner.call("GET", "/api/ml/", project=self.project)
        untouched = self._export()
        self.lead.act("set-aside", worker=self.people.team[-1].email)
        stack.settle(self.project, PATIENCE)
        if not _differences(untouched, set_aside := self._export()):
            yield "setting somebody aside changed no export, so the check cannot fail"
        self.leads_answer, *_ = [self._guess(user) for user in (self.owner, self.people.expert, self.member)]
        self._settle()
        if not _differences(set_aside, latest := self._export()):
            yield "the experts' answers changed no export, so the check cannot fail"

        for loss in self.every:
            loss()
            name = loss.__name__.replace("_", " ")
            if connected := loss != self.project_is_disconnected:
                self._settle()
            before, latest = latest, self._export()
            if changed := _differences(before, latest):
                yield f"{name}: {', '.join(changed)} changed"
            if connected:
                faults = checks.saved_verdicts(self.lead.saved_verdicts(), checks.table(str(latest["tasks.csv"])))
                yield from (f"{name}: {fault}" for fault in islice(faults, 2))
            print(f"soak: {name}", flush=True)
        details = self.people.details()
        if changed := [key for key, value in self.people.settings.items() if details[key] != value]:
            yield f"`disconnect` did not put back {', '.join(changed)}"

    def stale_form_is_saved(self) -> None:
        form = {key: self.stale_form[key] for key in ("project", "url", "title", "extra_params", "auth_method")}
        login = {"basic_auth_user": self.stale_form["basic_auth_user"], "basic_auth_pass": ""}
        self.owner.call("PATCH", f"/api/ml/{self.stale_form['id']}", form | login)

    def annotator_edits_the_leads_answer(self) -> None:
        other = work.answer(0, "somebody else", skill=0)
        self.member.call("PATCH", f"/api/annotations/{self.leads_answer['id']}/", {"result": other})

    def token_becomes_another_persons(self) -> None:
        """Their answer in the review was no expert's when they gave it."""
        self.stack.environment["LABEL_STUDIO_API_KEY"] = self.member.call("POST", "/api/token/")["token"]
        self.worker.terminate()
        self.worker.wait(60)
        self.worker = self.stack.start_worker()

    def expert_leaves(self) -> None:
        organization = self.people.details()["organization"]
        self.owner.call("DELETE", f"/api/organizations/{organization}/memberships/{self.people.expert.id}/")

    def review_is_deleted(self) -> None:
        self.member.call("DELETE", f"/api/projects/{self.people.review}/")

    def backend_is_deleted(self) -> None:
        """The lead connects again, which must not take our own settings for the project's."""
        self.member.call("DELETE", f"/api/ml/{self.stale_form['id']}")
        self._settle()
        self.stack.run("connect", self.project, "--yes")

    def our_store_is_lost(self) -> None:
        shutil.rmtree(self.stack.settings.state_dir / "records")
        self.stack.redis.flushall()

    def project_is_disconnected(self) -> None:
        self.stack.run("disconnect", self.project, "--yes")
        wait_for(lambda: self.project not in known_projects(self.stack.redis), "the worker to leave", PATIENCE)

    def _guess(self, user: User) -> dict:
        copy = wait_for(lambda: user.next_task(self.people.review), "a copy to review", PATIENCE, every=2)
        return user.submit(copy["id"], work.answer(copy["data"]["number"], user.email, skill=0))

    def _settle(self) -> None:
        """With a job that reads the people and the form too."""
        ProjectQueue(self.stack.redis, self.project).backend_changed()
        self.stack.settle(self.project, PATIENCE)

    def _export(self) -> dict[str, object]:
        """Every file but the report, which has its date. The manifest's warnings tell of the present."""
        out = self.stack.folder / f"export-{next(self.exports)}"
        self.stack.run("export", self.project, "--out", out)
        files = {path.name: path.read_text() for path in out.iterdir() if path.suffix != ".html"}
        return files | {"manifest.json": json.loads(files["manifest.json"]) | {"warnings": None}}


def _differences(before: dict[str, object], after: dict[str, object]) -> list[str]:
    return [name for name in sorted(before | after) if before.get(name) != after.get(name)]
