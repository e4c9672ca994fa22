import html
import re
import subprocess
import sys
import time

import pytest
from redis import Redis

from crowdjury.labelstudio.record import Record
from crowdjury.live.stored.state import Health, ProjectState, State
from crowdjury.live.stored.store import DISCOVERY_ERROR, Store
from crowdjury.model.tasks import Annotation, Item, Task
from crowdjury.server.app import create_app
from crowdjury.settings import Settings
from kit import projects
from kit.dashboard import logged_in
from kit.page_cases import CASES, case, publish, vote, words
from kit.processes import free_port

pytestmark = pytest.mark.slow


@pytest.fixture
def redis(redis_url):
    return Redis.from_url(redis_url)


@pytest.fixture
def client(redis_url):
    return logged_in(Settings(redis_url=redis_url))


def listed(client, query):
    """The tasks of every page of a list."""
    found, address = [], f"/projects/1/tasks?{query}"
    while address:
        page = client.get(address).text
        found += map(int, re.findall(r'scope="row"><a href="/projects/1/tasks/(\d+)"', page))
        following = re.search(r'href="([^"]+)">Next', page)
        address = following and html.unescape(following[1])
    return found


@pytest.mark.parametrize("name", CASES)
def test_every_link_of_the_main_pages_leads_to_a_page(redis, client, name):
    publish(redis, name)
    tabs = set(re.findall(r'href="(/projects/1/[a-z]*)"', client.get("/projects/1/").text))
    links = {link for tab in tabs for link in re.findall(r'href="(/projects/[^"]+)"', client.get(tab).text)}
    kinds = {re.sub(r"(s/|group=)\d+$", "", link): html.unescape(link) for link in sorted(links)}
    assert tabs
    for link in kinds.values():
        if "report.html" not in link and "sort=" not in link:
            assert client.get(link).status_code == 200, link


def test_the_overview_gives_progress_and_quality_and_the_details_give_the_spending(redis, client):
    publish(redis, "labels", fixed_overlap=3)
    project, judgement = case("labels")
    status, page = judgement.statuses["status"], words(client.get("/projects/1/"))
    finished = [task for task in project.tasks if status[task.id] in ("settled", "doubtful")]
    spent = sum(len(task.submitted) for task in finished)
    assert f"{len(finished)} of 400 tasks are done" in page
    assert f"Settled {(status == 'settled').sum()}" in page
    assert f"Doubtful {(status == 'doubtful').sum()}" in page
    assert f"About {1 - judgement.tasks['confidence'].mean():.1%} wrong A claim, not measured" in page
    assert "can see predictions" not in page
    page = words(client.get("/projects/1/details"))
    by_rule = sum(2 + (task.submitted[0].items != task.submitted[1].items) for task in finished)
    assert f"Votes spent {judgement.spent:,} Finished tasks took {spent - by_rule:,} more" in page
    assert f"and {spent - 3 * len(finished):,} more" in page
    assert f"pressed Skip. {judgement.set_aside['skipped']}" in page


def test_a_watched_project_claims_no_saving_and_warns_that_predictions_show(redis, client):
    publish(redis, "majority", blind=False, record=Record())
    page = words(client.get("/projects/1/"))
    assert "Annotators can see predictions" in page
    assert "None saved" in words(client.get("/projects/1/details"))


def test_the_overview_says_where_label_studio_differs_from_the_record(redis, client):
    store = publish(redis, "reviewed", record=Record(connected=True, review=2))
    assert "has been deleted" not in words(client.get("/projects/1/"))
    state = store.state()
    state.health.warnings, state.project.record = ("An expert's answer was edited.",), Record(connected=True)
    store.save(state)
    page = words(client.get("/projects/1/"))
    assert "An expert's answer was edited." in page
    assert "project has been deleted. Its answers are kept" in page


def test_a_task_is_found_by_its_id(redis, client):
    publish(redis, "cycle")  # no text of its tasks has a digit
    assert listed(client, "text=2") == listed(client, "text=%232") == [2]
    assert client.get("/projects/1/tasks?task=%232").location == "/projects/1/tasks/2"


def test_a_task_that_waits_for_the_review_shows_no_verdict_and_no_vote(redis, client):
    publish(redis, "reviewed")
    review = case("reviewed")[1].review
    assert "annotator-" not in words(client.get(f"/projects/1/tasks/{review.waiting[0]}"))
    answered = words(client.get(f"/projects/1/tasks/{review.draws[0].task}"))
    assert "The review's expert Positive Expert Decides" in answered and "Without the expert it was" in answered
    listed = " ".join(words(client.get(f"/projects/1/tasks?sort=task&page={page}")) for page in (1, 2, 3))
    assert listed.count("Withheld for review") == 4


@pytest.mark.parametrize("order", ["asc", "desc"])
@pytest.mark.parametrize("sort", ["confidence", "difficulty", "votes"])
def test_paging_through_a_sort_gives_every_task_in_order_with_gaps_last(redis, client, sort, order):
    publish(redis, "labels")
    values = case("labels")[1].tasks.set_index("task")[sort]
    found = listed(client, f"sort={sort}&order={order}")
    assert sorted(found) == list(range(1, 401))
    assert values[found].fillna(-1).tolist() == values.sort_values(ascending=order == "asc").fillna(-1).tolist()


@pytest.mark.parametrize(
    ("query", "condition"),
    [
        ("status=settled", "status == 'settled'"),
        ("trait=hard", "hard"),
        ("status=collecting&trait=unsure", "status == 'collecting' and confidence < 0.9"),
    ],
)
def test_a_filter_lists_exactly_its_tasks(redis, client, query, condition):
    publish(redis, "labels")
    assert sorted(listed(client, query)) == case("labels")[1].statuses.query(condition).index.tolist() != []


def test_a_task_shows_who_voted_what_and_how_much_it_counted(redis, client):
    publish(redis, "labels")
    judgement = case("labels")[1]
    task = judgement.statuses["votes"].idxmax()
    page = words(client.get(f"/projects/1/tasks?task={task}", follow_redirects=True))
    for cast in judgement.answers.query("task == @task and reason == ''").itertuples():
        weight = f"{cast.weight:+z.2f}".replace("-", "\N{MINUS SIGN}")
        assert re.search(f"annotator-{cast.worker:02} .{{0,10}}{cast.value} Vote {re.escape(weight)}", page)


def test_an_overturned_pair_shows_the_chain_that_overturned_it(redis, client):
    publish(redis, "cycle")
    assert listed(client, "trait=overturned") == [3]
    page = words(client.get("/projects/1/tasks/3"))
    assert re.search("apple rank 1, won 8 of 10 votes beats .* berry rank 2.* beats .* cherry rank 3", page)


def test_a_ranking_is_paged_in_order_and_a_leaderboard_names_models(redis, client):
    publish(redis, "ranking", 1)
    publish(redis, "leaderboard", 2)
    pages = " ".join(words(client.get(f"/projects/1/ranking?page={page}")) for page in (1, 2))
    assert re.findall(r"disc-\d+", pages) == case("ranking")[1].ranking["item"].tolist()
    board = words(client.get("/projects/2/ranking"))
    order = case("leaderboard")[1].ranking["item"].tolist()
    _, ranked, _, head_to_head = (
        re.findall(r"model-\w", part) for part in re.split("Likely rank Score|Each two models|Head to head", board)
    )
    assert (ranked, head_to_head) == (order, order + order)  # the columns, then the rows
    assert "Simulated answer" not in board


def test_a_leaderboard_opens_with_its_answer_and_with_what_qualifies_it(redis, client):
    publish(redis, "evaluation")
    top, rest = words(client.get("/projects/1/ranking")).split("Likely rank Score")
    assert re.search(
        "model-c (leads|wins the votes).*length held equal, model-a is first.*code. reverses.*there model-d", top
    )
    for pair in case("evaluation")[1].pairs.itertuples():
        assert f"{pair.higher} over {pair.lower} {pair.win_rate:.0%} {pair.win_rate_low:.0%} to" in rest
    assert re.search("By category.*reverses: 1.*Ratings and ticks.*Too long.*What sways the votes.*People 240", rest)


def test_after_the_first_page_a_large_project_is_read_no_more_than_one_a_third_its_size(redis, client, monkeypatch):
    def sent(address):
        before = redis.info("stats")["total_net_output_bytes"]
        assert client.get(address).status_code == 200
        return redis.info("stats")["total_net_output_bytes"] - before

    for number, size in ((1, 1500), (2, 4500)):
        project = projects.labels(size, annotators=size // 10)
        project.publish(redis, number)
        sent(f"/projects/{number}/")  # fetches the database
    with monkeypatch.context() as patched:
        patched.setattr("crowdjury.server.downloads.LARGE", 1000)
        for page in ("", "tasks?sort=confidence&page=9", "tasks/700", "annotators/1", "downloads"):
            assert sent(f"/projects/2/{page}") < 1.8 * sent(f"/projects/1/{page}"), page
    # Under that size, Downloads reads the project to describe its files, but only once for each result.
    first, second = sent("/projects/1/downloads"), sent("/projects/1/downloads")
    assert second < first / 10


def test_the_list_of_tasks_is_filtered_by_verdict_and_text_and_its_links_keep_both(redis, client):
    publish(redis, "labels")
    response = client.get("/projects/1/tasks?verdict=Neutral&text=Plainly+neutral")
    assert (
        words(response).count("Simulated review") == words(response).count("plainly neutral in its tone. Neutral") > 9
    )
    assert "status=settled&amp;verdict=Neutral&amp;text=Plainly+neutral" in response.text
    assert "Simulated review" not in words(client.get("/projects/1/tasks?verdict=Neutral&question=7"))


def test_the_list_of_projects_shows_each_fault_with_its_fix(redis, client):
    assert "Give crowdjury a Label Studio token" in words(client.get("/"))
    redis.set(DISCOVERY_ERROR, "Set LABEL_STUDIO_API_KEY.")
    publish(redis, "cycle", 1, policy_error="Lower min_votes.", synced_at=time.time() - 3 * 3600)
    Store(redis, 2).save(State(project=ProjectState(title="Large"), health=Health(progress="read 5 of 9 tasks")))
    Store(redis, 3).save(State(health=Health(error="Start Label Studio.")))
    page = words(client.get("/"))
    for expected in ("Set LABEL_STUDIO_API_KEY.", "Lower min_votes.", "3 h ago", "No worker is running", "read 5 of 9"):
        assert expected in page
    assert "Start Label Studio." in page
    assert "read 5 of 9 tasks" in words(client.get("/projects/2/tasks"))
    assert "Start Label Studio." in words(client.get("/projects/3/"))


@pytest.mark.parametrize(
    ("address", "status", "expected"),
    [
        ("2/", 404, "connect the project"),
        ("1/tasks/999", 404, "no task 999"),
        ("1/tasks?task=a/b", 404, "no task a/b"),
        ("1/annotators/nobody", 404, "no annotator nobody"),
        ("1/ranking?group=5", 404, "no such group"),
        ("1/annotators?question=4", 400, "question must be one of 0"),
        ("1/tasks?sort=colour", 400, "sort must be one of"),
        ("1/tasks?page=-1", 400, "page must be a whole number"),
        ("1/downloads/secrets.csv", 404, "They are tasks.csv"),
        ("1/downloads/labels.jsonl", 409, "no question has classes"),
        ("1/downloads/preferences.jsonl?min_confidence=90", 400, "from 0 to 1"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_what_to_do(redis, client, address, status, expected):
    publish(redis, "cycle")
    response = client.get(f"/projects/{address}", follow_redirects=True)
    assert response.mimetype == "text/html"
    assert expected in words(response, status)


def test_a_page_says_so_when_redis_is_down():
    client = logged_in(Settings(redis_url=f"redis://127.0.0.1:{free_port()}"))
    assert "Cannot reach Redis" in words(client.get("/"), 503)


def test_pages_ask_for_the_login_and_keep_to_the_allowed_projects(redis, redis_url):
    publish(redis, "cycle", 1)
    publish(redis, "majority", 2)
    login = {"basic_auth_user": "lead", "basic_auth_pass": "word", "webhook_secret": "other"}
    client = create_app(Settings(redis_url=redis_url, allowed_projects=[2], **login)).test_client()
    for address in ("/projects/1/", "/projects/1/downloads/tasks.csv", "/api/v1/projects/1/tasks"):
        refused = client.get(address)
        assert (refused.status_code, refused.www_authenticate.type) == (401, "basic")
        assert client.get(address, auth=("lead", "word")).status_code == 404
    assert "Fruit" not in words(client.get("/", auth=("lead", "word")))


@pytest.mark.parametrize(
    ("value", "source"),
    [
        ("https://images.example/a.png", "https://images.example/a.png"),
        ("/data/upload/1/a.png", "https://studio.example/ls/data/upload/1/a.png"),
        ("/ls/data/upload/1/a.png", "https://studio.example/ls/data/upload/1/a.png"),
        ("s3://bucket/a.png", None),
        ("data:text/html,a", None),
    ],
)
def test_images_and_links_use_label_studios_public_address(redis, redis_url, value, source):
    config = projects.LABEL_CONFIG.replace("<Text ", "<Image ")
    projects.Project("", config, [Task(4, {"text": value}, (vote(1, "Neutral"),))], {}).publish(redis, 1)
    settings = Settings(redis_url=redis_url, label_studio_public_url="https://studio.example/ls")
    response = logged_in(settings).get("/projects/1/tasks/4")
    assert re.findall(r'<img [^>]*src="([^"]+)"', response.text) == ([source] if source else [])
    assert 'href="https://studio.example/ls/projects/1/data?task=4"' in response.text
    assert "default-src 'none'; script-src 'self'; style-src 'self'" in response.headers["Content-Security-Policy"]


def test_the_server_starts_without_pandas_or_matplotlib():
    code = "import sys, crowdjury.server.app; print(sorted({'pandas', 'matplotlib', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_a_short_budget_leads_to_the_policy_where_the_reader_may_edit_it(redis, client):
    publish(redis, "noted")
    publish(redis, "noted", 2, record=Record())
    assert re.search(r'href="/projects/1/do/policy">The budget is \d+ votes short', client.get("/projects/1/").text)
    assert "/do/policy" not in client.get("/projects/2/").text


def test_comparisons_are_suggested_for_a_pairwise_ranking_and_not_for_a_ranker(redis, client):
    config = '<View><List name="all" value="$items"/><Ranker name="rank" toName="all"/></View>'
    order = Annotation(1, 1, "", (Item("rank", "ranker", '{"ranker": {"rank": ["c", "b", "a"]}}'),))
    tasks = [Task(n, {"items": [{"id": name, "body": name} for name in "abc"]}, (order,)) for n in range(1, 7)]
    projects.Project("Orders", config, tasks, {}).publish(redis, 2)
    publish(redis, "cycle")
    for page in ("ranking", "manage"):
        assert "Add suggested comparisons" in words(client.get(f"/projects/1/{page}"))
        assert "Add suggested comparisons" not in words(client.get(f"/projects/2/{page}"))
