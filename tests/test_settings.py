from pathlib import Path

import pytest

from crowdjury.errors import UserError
from crowdjury.model.policy import Policy, make_policy
from crowdjury.settings import load_policy, load_settings
from kit.processes import ROOT


def configure(text):
    Path("crowdjury.toml").write_text(text)


def test_each_key_comes_from_the_extra_parameters_then_the_project_then_the_defaults():
    configure(
        '[defaults]\nmin_votes = 2\nmax_votes = 9\nconfidence = 0.8\n[defaults.questions.q]\nengine = "te"\n'
        '[projects.7]\nmax_votes = 6\nconfidence = 0.85\n[projects.7.questions.q]\ngroup = "topic"'
    )
    policy = load_policy(7, {"confidence": 0.95})
    assert (policy.min_votes, policy.max_votes, policy.confidence) == (2, 6, 0.95)
    assert (policy.question("q").engine, policy.question("q").group) == ("te", "topic")
    assert load_policy(8).max_votes == 9


def test_the_environment_outranks_dot_env_which_outranks_the_file(monkeypatch):
    configure('port = 1\ninterval = 1\nlabel_studio_url = "http://file.example/"')
    Path(".env").write_text(
        "CROWDJURY_PORT=2\nCROWDJURY_INTERVAL=2\nPOSTGRES_PASSWORD=x\nCROWDJURY_ALLOWED_PROJECTS=7, 12"
    )
    monkeypatch.setenv("CROWDJURY_PORT", "3")
    settings = load_settings()
    assert (settings.port, settings.interval, settings.label_studio_url) == (3, 2, "http://file.example")
    assert settings.allowed_projects == (7, 12)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"min_votes": 8}, r"min_votes is 8, over max_votes; it must be from 1 to max_votes \(7\)"),
        ({"confidence": 90}, "confidence must be a probability from 0.5 to just under 1, such as 0.9"),
        ({"max_vote": 5}, "unknown key 'max_vote'; the keys are min_votes, max_votes"),
        ({"budget": -1}, "budget must be .* 0 or more"),
        ({"questions": {"q": {"side": {}}}}, "questions.q: unknown key 'side'; the keys are engine"),
        ({"questions": {"q": {"sides": {"A": "top"}}}}, "questions.q.sides.A: .*'left', 'right', 'tie' or 'none'"),
        ({"questions": {"q": {"left_item": "a"}}}, "both left_item and right_item"),
        ({"experts": ["A@x.org"], "exclude_annotators": ["a@x.org"]}, "under both"),
    ],
)
def test_a_policy_that_cannot_hold_is_refused_with_the_key_and_what_it_allows(values, message):
    with pytest.raises(UserError, match=message):
        make_policy(values)


def test_a_policy_may_be_typed_loosely():
    policy = make_policy({"Min-Votes": "2", "experts": "a@x.org, b@x.org", "exclude_annotators": [7]})
    assert (policy.min_votes, policy.experts, policy.exclude_annotators) == (2, ("a@x.org", "b@x.org"), ("7",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min_votes = 3", r"belongs under \[defaults\]"),
        ("[default]", "unknown key 'default'"),
        ("[projects.mine]", r"\[projects.7\]"),
        ("port = ", "not valid TOML"),
        ('label_studio_url = "localhost:8080"', "must start with http"),
        ('basic_auth_user = "lead"', "BASIC_AUTH_PASS"),
    ],
)
def test_a_wrong_config_file_is_refused_with_the_cause(text, message):
    configure(text)
    with pytest.raises(UserError, match=message):
        load_settings()


def test_a_refused_secret_is_not_quoted(monkeypatch):
    monkeypatch.setenv("REDIS_URL", "user:hunter2@localhost")
    with pytest.raises(UserError, match="redis://") as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)


def test_the_shipped_config_file_states_the_defaults():
    assert load_policy(config=ROOT / "config" / "crowdjury.toml") == Policy()


@pytest.mark.parametrize("spelling", ["dawid-skene", "dawid_skene", " Dawid_Skene ", "DAWID-SKENE"])
def test_the_policy_takes_an_engine_as_the_flag_does(spelling):
    assert make_policy({"questions": {"q": {"engine": spelling}}}).question("q").engine == "dawid-skene"


@pytest.mark.parametrize(
    ("address", "browser_host", "link"),
    [
        ("http://0.0.0.0:8080", "labels.lan", "http://labels.lan:8080"),
        ("http://localhost:8080/ls", "fd00::1", "http://[fd00::1]:8080/ls"),
        ("http://0.0.0.0:8080", "127.0.0.1", "http://localhost:8080"),
        ("https://labels.example", "10.0.0.5", "https://labels.example"),
    ],
)
def test_a_link_to_label_studio_on_this_machine_works_from_another(address, browser_host, link):
    configure(f'label_studio_public_url = "{address}"\npublic_url = "http://0.0.0.0:9090"')
    assert load_settings().label_studio_link_from(browser_host) == link
    assert load_settings().dashboard_url == "http://localhost:9090"
