from agent.redaction import Redactor, without_password


def test_what_counts_as_a_secret_of_the_environment():
    redactor = Redactor()
    env = {
        "AWS_SECRET_ACCESS_KEY": "abcdefgh",
        "PULUMI_CONFIG_PASSPHRASE": "test",
        "PULUMI_CONFIG_PASSPHRASE_FILE": "/a/file",
        "TLS_KEY": "-----BEGIN\nline-two\n",
        "DATABASE": "postgres://me:in-a-url@db/x",
        "AWS_REGION": "eu-west-1",
    }
    redactor.learn_environment(env)
    text = "xabcdefghx test latest test-1 /a/file line-two in-a-url eu-west-1"
    hidden = "x[secret]x [secret] latest test-1 /a/file [secret] [secret] eu-west-1"
    assert redactor.text(text) == hidden


def test_a_password_can_be_removed_from_a_url():
    assert without_password("postgres://me:in-a-url@db/x") == "postgres://me@db/x"


def test_a_secret_of_the_config_leaves_an_events_structure_alone():
    redactor = Redactor()
    redactor.learn_config(["same", "postgres"])
    event = {"op": "same", "urn": "urn:postgres", "inputs": {"engine": "postgres"}}
    assert redactor.json_value(event) == event | {"inputs": {"engine": "[secret]"}}
    assert not redactor.has_environment_secret("postgres-primary")
    redactor.forget_config()
    assert redactor.json_value(event) == event


def test_a_backend_is_recorded_without_its_secrets():
    redactor = Redactor()
    redactor.learn(["from-a-secret"])
    assert redactor.url("postgres://me:pw@db/x") == "postgres://me:[secret]@db/x"
    assert redactor.url("s3://from-a-secret?password=pw") == "s3://[secret]?password=[secret]"


def test_a_password_in_a_query_is_a_secret_too():
    redactor, url = Redactor(), "postgres://db/x?password=open-sesame&user=me"
    redactor.learn_environment({"PULUMI_BACKEND_URL": url})
    assert redactor.text(f"cannot open {url}").endswith("x?password=[secret]&user=me")
    assert without_password(url) == "postgres://db/x?password=&user=me"
