"""Two real workers tell the lead."""

from crowdjury.live.messages.outbox import Outbox
from kit.processes import wait_for
from kit.receivers import receiving
from kit.stack import Stack
from tests.e2e.projects import Projects


def test_one_message_says_that_it_is_finished_and_no_vote_waits_for_the_receiver(studio, redis_url, tmp_path):
    with receiving() as hook, Stack(studio, tmp_path, redis_url) as stack, Projects(stack) as projects:
        project = projects.binary("YYY", "NNN", "YYY", "NN")
        stack.environment |= {
            "CROWDJURY_NOTIFY_URL": f"json://{hook.address}/s3cret?rto=600",  # it waits longer than this test
            "CROWDJURY_ALLOWED_PROJECTS": str(project.id),
            "CROWDJURY_LOG_LEVEL": "debug",
        }
        first = stack.start_worker()
        stack.start_server()
        project.connect(reviews=0)

        hook.status = 503
        hook.answering.clear()
        project.vote(3, 2, "N")
        wait_for(lambda: hook.paths, "the first try")
        project.vote(0, 3, "Y")
        project.wait_for_meta(0, votes=4)  # by the only worker, whose message is still unanswered

        stack.start_worker()
        hook.status = 200
        hook.answering.set()
        wait_for(lambda: "a message was sent" in stack.log("worker"), "the next try")
        first.terminate()
        first.wait(60)
        stack.redis.flushall()
        project.settle()
        assert not Outbox(stack.settings).claim()
        [message] = hook.taken
        assert message["title"] == f"Project {project.id}, “Test project”, is finished"
        assert message["message"].endswith(f"{stack.url}/projects/{project.id}/")
        assert "private" not in message["message"]
        assert "s3cret" not in stack.log("worker") + stack.log("server") + project.command("doctor")
