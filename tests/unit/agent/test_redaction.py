import json
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest

from agent.engine.changes.values import SECRET_SIGNATURE, SIGNATURE_KEY
from agent.engine.state_secrets import secrets_in
from agent.redaction import NamedValue, Redactor, without_password
from agent.redaction.redactor import REMEMBERED_CHARACTERS
from agent.redaction.renames import Renames

ARN = "arn:aws:iam:eu-west-1:123456789012:root"
KEY = "-----BEGIN KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQ==\n-----END KEY-----\n"
ACCOUNT = {
    "type": "service_account",
    "project_id": "shop-prod-1",
    "private_key": KEY,
    "client_email": "robot@example.test",
    "more": [{"pin": "12-34", "password": 987654}],
}


def knowing(**secret):
    """Return a redactor whose environment has all of these from a Secret."""
    redactor = Redactor()
    redactor.learn_environment(secret, secret)
    return redactor


def test_what_counts_as_a_secret_of_the_environment():
    redactor = Redactor()
    env = {
        "AWS_SECRET_ACCESS_KEY": "abcdefg8",
        "PULUMI_CONFIG_PASSPHRASE": "test",
        "PULUMI_CONFIG_PASSPHRASE_FILE": "/a/file",
        "TLS_KEY": "-----BEGIN\nline-two\n",
        "DATABASE": "postgres://me:in-a-url@db/x",
        "UNASSUMING": "not-from-a-secret",
    }
    redactor.learn_environment(env)
    text = "xabcdefg8x test latest test-1 /a/file line-two in-a-url not-from-a-secret"
    hidden = "x[secret]x [secret] latest test-1 /a/file [secret] [secret] not-from-a-secret"
    assert redactor.text(text) == hidden


@pytest.mark.parametrize(
    "name",
    ["AWS_REGION", "TF_VAR_region", "awsAccountId", "S3_ENDPOINT_URL", "SECRETS_MANAGER_REGION"],
)
def test_a_setting_in_a_secret_is_plain(name):
    redactor = knowing(**{name: "eu-west-1"})
    assert redactor.text("in eu-west-1") == "in eu-west-1"
    assert not redactor.holds_secret("arn", ARN)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("WEBHOOK_ENDPOINT", "https://hooks.example.test/T0/B0"),
        ("DATABASE_URL", "sqlserver://db.example.test/orders"),
        ("SERVICE_ACCOUNT", '{"key": "k"}'),
        ("REPORT", "ends-like-port"),
    ],
)
def test_what_only_resembles_a_setting_is_secret(name, value):
    assert knowing(**{name: value}).text(f"is {value}") == "is [secret]"


def test_a_password_stays_secret_if_a_setting_has_the_same_value():
    assert knowing(DB_HOST="db-main-1", DB_PASSWORD="db-main-1").text("db-main-1") == "[secret]"


@pytest.mark.parametrize("word", ["root", "production"])
def test_an_ordinary_word_is_masked_in_messages_but_hides_no_plain_value(word):
    redactor, arn = knowing(DB_PASSWORD=word), f"arn:aws:iam::1:{word}"
    assert redactor.text(f"{word}less {arn} '{word}'") == f"{word}less {arn} '[secret]'"
    assert redactor.text(rf'"one\n{word}"') == r'"one\n[secret]"'
    assert not redactor.holds_secret("all", [arn, word, f"https://{word}.example.test"])
    assert redactor.url(f"s3://{word}/state") == f"s3://{word}/state"


@pytest.mark.parametrize(
    "output",
    [
        {"adminPassword": "root"},
        ["postgres://me:root@db"],
        "pw-42",
        'has quo"te-and-é inside',
        {'quo"te-and-é': 1},
        "a=quo%22te-and-%C3%A9",
        b64encode(b'x: quo"te-and-\xc3\xa9').decode(),
    ],
)
def test_an_output_holds_a_secret_if_that_cannot_be_chance(output):
    assert knowing(A="root", B="pw-42", C='quo"te-and-é').holds_secret("output", output)


@pytest.mark.parametrize("encode", [str, lambda text: b64encode(text.encode()).decode()])
def test_each_field_of_a_json_credential_is_masked_but_its_settings(encode):
    redactor = knowing(GOOGLE=encode(json.dumps(ACCOUNT, indent=2)))
    echoes = [
        "robot@example.test",
        "kqhkiG9w0BAQ==",
        json.dumps(KEY.strip())[1:-1],
        "12-34",
        "987654",
    ]
    assert {redactor.text(echo) for echo in echoes} == {"[secret]"}
    assert redactor.text("service_account of shop-prod-1") == "service_account of shop-prod-1"


def test_only_the_credentials_among_the_fields_hide_an_output():
    redactor = knowing(GOOGLE=json.dumps(ACCOUNT))
    assert redactor.holds_secret("line", "MIIEvQIBADANBg")
    assert not redactor.holds_secret("plain", ["robot@example.test", "-----BEGIN KEY-----"])


@pytest.mark.parametrize(
    "secret",
    [
        "apiVersion: v1\nusers:\n- user:\n    token: open-sesame\n",
        "[default]\naws_secret_access_key = open-sesame\n",
        "export A='open-sesame'\nB=1",
        "Server=db;User Id=me;Password=open-sesame;Encrypt=true",
    ],
)
def test_a_value_in_a_settings_file_or_a_connection_string_is_masked(secret):
    redactor = knowing(FILE=secret)
    assert redactor.text("refused open-sesame") == "refused [secret]"
    assert not redactor.holds_secret("manifest", "apiVersion: v1\nusers:\n")


@pytest.mark.parametrize(
    "spell",
    [
        quote,
        quote_plus,
        lambda text: quote(text, safe="$&+=:@").replace("%2F", "%2f"),
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(text, ensure_ascii=False)[1:-1].replace("&", "\\u0026"),
        lambda text: repr(text)[1:-1],
    ],
)
def test_an_escaped_secret_is_masked(spell):
    secret = "a b/c+d&e\"f'é"
    assert knowing(A=secret).text(f'sent "{spell(secret)}" once') == 'sent "[secret]" once'


def test_a_url_keeps_the_text_around_an_encoded_secret():
    url = "/%C3%A9%20%ff%zz?a={}%26b"
    assert knowing(A="@pen sesam€").text(url.format("%40pen+sesam%E2%82%AC")) == url.format(
        "[secret]"
    )


@pytest.mark.parametrize("encode", [b64encode, urlsafe_b64encode])
@pytest.mark.parametrize("before", ["", "a", "me:", "user:"])
@pytest.mark.parametrize("after", ["", "\n", " and more"])
def test_a_secret_inside_longer_base64_is_masked(encode, before, after):
    secret = "~~~???>>>x"
    encoded = encode(f"{before}{secret}{after}".encode()).decode()
    start, end = knowing(A=secret).text(encoded).split("[secret]")
    # What is left is the text around the secret, and one character that straddles each border.
    assert len(start) <= len(before) * 4 / 3 + 1
    assert len(end.rstrip("=")) <= len(after) * 4 / 3 + 2


def test_secrets_that_overlap_leave_no_remainder():
    assert knowing(A="one-two-3", B="two-3-four").text("(one-two-3-four)") == "([secret])"


def test_a_secret_that_pulumi_has_masked_in_part_is_masked_in_full():
    redactor = knowing(A="admin-open-sesame")
    redactor.learn_config([NamedValue("login", "admin")])
    redactor.remember(["generated-admin-1"])
    assert redactor.text("[secret]-open-sesame, generated-[secret]-1") == "[secret], [secret]"


@pytest.mark.parametrize("secret", ["[" * 100_000, "a=" * 5000, "://a:" * 20_000, "\udcff-bytes"])
def test_a_malformed_secret_is_masked_as_a_whole(secret):
    assert knowing(A=secret).text(secret) == "[secret]"


def test_a_secret_of_the_config_leaves_an_events_structure_alone():
    redactor = Redactor()
    redactor.learn_config([NamedValue("a", "same"), NamedValue("b", "postgres-1")])
    event = {"op": "same", "type": "postgres-1", "inputs": {"engine": "postgres-1"}}
    assert redactor.json_value(event) == event | {"inputs": {"engine": "[secret]"}}


def test_a_secret_of_the_state_is_masked_in_an_events_urn():
    redactor = Redactor()
    redactor.learn_state({"only-in-the-state"})
    event = {"urn": "urn:pulumi:dev::app::a:b:User::for-only-in-the-state"}
    assert redactor.json_value(event) == {"urn": "urn:pulumi:dev::app::a:b:User::for-[secret]"}


def test_a_name_is_masked_only_for_a_secret_that_cannot_be_chance():
    redactor = knowing(TOKEN="AbCdEfGhIjKl", LOGIN="db_user")
    names = [redactor.name(name) for name in ("urlAbCdEfGhIjKl", "db_user")]
    assert names == ["url[secret]", "db_user"]
    assert redactor.json_value({"urlAbCdEfGhIjKl": 1}) == {"url[secret]": 1}


def test_earlier_configuration_is_masked_in_messages_but_hides_no_output():
    redactor = Redactor()
    redactor.learn_config([NamedValue("a", "open-sesame")])
    assert redactor.holds_secret("output", "is open-sesame")
    redactor.forget_config()
    assert not redactor.holds_secret("output", "is open-sesame")
    assert redactor.text("is open-sesame") == "is [secret]"


def test_the_secrets_that_were_seen_longest_ago_are_forgotten_first():
    redactor = Redactor()
    redactor.remember(["seen-only-once", "seen-again"])
    filler = "x" * (REMEMBERED_CHARACTERS - 200)  # A short secret counts as 100 characters.
    redactor.remember([filler])
    redactor.remember(["seen-again", "the-newest"])
    text = f"seen-only-once seen-again the-newest {filler}"
    assert redactor.text(text) == "seen-only-once [secret] [secret] [secret]"


def test_many_secrets_are_masked_like_a_few():
    redactor = Redactor()
    redactor.remember([*(f"{number:04}-open-sesame" for number in range(200)), "root"])
    assert redactor.text("x0007-open-sesame root rootless") == "x[secret] [secret] rootless"


def test_a_state_yields_its_secrets_and_its_plain_credentials():
    def secret(value):
        return {SIGNATURE_KEY: SECRET_SIGNATURE, "plaintext": json.dumps(value)}

    inputs = {"a": [secret("one")], "b": secret({"c": secret("two")}), "masterPassword": "three"}
    state = {"resources": [{"inputs": inputs | {"secretId": "plain", "hashKey": "plain"}}]}
    assert secrets_in(json.dumps(state)) == {"one", "two", '{"c": "two"}', "three"}


@pytest.mark.parametrize("password", ["pw-1", "p@ss@word", "p/a?s#s:w", "12/34", "p%40ss"])
@pytest.mark.parametrize(
    "template",
    [
        "postgres://me:{}@db:5432/x?user=me@corp",
        "postgres://me@server:{}@db",
        "postgres://db/x?password={}&user=me",
        "postgres://db/x?sslmode=require&sslpassword={}",
        "azblob://state?sv=1&sig={}",
    ],
)
def test_a_backends_password_is_masked_in_its_url_and_by_itself(template, password):
    url, masked = template.format(password), template.format("[secret]")
    redactor = knowing(PULUMI_BACKEND_URL=url)
    assert redactor.url(url) == masked
    assert redactor.text(f'open "{url}": bad {password}') == f'open "{masked}": bad [secret]'
    assert Redactor().text(f"from Pulumi.yaml: {url}") == f"from Pulumi.yaml: {masked}"


def test_a_password_with_a_space_is_masked():
    url = "postgres://me:open sesame@db"
    redactor = knowing(PULUMI_BACKEND_URL=url)
    assert redactor.url(url) == redactor.text(url) == "postgres://me:[secret]@db"


@pytest.mark.parametrize(
    "url",
    [
        "s3://state?region=eu-west-1&endpoint=http://minio:9000&profile=me@corp",
        "gs://state?private_key_path=/keys/a",
        "postgres://me@[::1]:5432/x?sslkey=/keys/a",
        "http://registry:4873/@scope/package",
    ],
)
def test_a_url_without_credentials_stays_whole(url):
    redactor = Redactor()
    env = {"PULUMI_BACKEND_URL": url, "AWS_REGION": "eu-west-1"}
    redactor.learn_environment(env, env, [NamedValue("value", url)])
    assert redactor.url(url) == redactor.text(url) == url


def test_a_secret_elsewhere_in_a_backends_url_is_masked():
    assert knowing(A="from-a-secret").url("s3://from-a-secret/x") == "s3://[secret]/x"


def test_a_password_can_be_removed_from_a_url():
    assert without_password("postgres://me:in@a-url@db/x") == "postgres://me@db/x"
    assert without_password("postgres://db?password=a&user=me") == "postgres://db?password=&user=me"


@pytest.mark.parametrize(
    "form",
    [
        "host=db port=5432 user=app password={} dbname=x",
        "host=db password='{}' dbname=x",
        "jdbc:sqlserver://db:1433;user=sa;password={};encrypt=true",
        'user=a password="{}" host=db',
        "cache:6380,password={},ssl=True",
        "cache:6380,ssl=True,password={}",
        "app:{}@tcp(db:3306)/x",
        "Bearer {}",
        "https://{}@git.example.test/o/r",
    ],
)
def test_a_credential_inside_a_longer_secret_is_masked_by_itself(form):
    credential = "Zk3-9fQ_long_enough"
    redactor = knowing(UNASSUMING=form.format(credential))
    assert redactor.text(f"bad {credential}") == "bad [secret]"
    assert redactor.holds_secret("a", credential)


def test_an_image_with_a_port_and_a_digest_has_no_password():
    image, redactor = "oci://registry.local:5000/charts/app@sha256:abc", Redactor()
    redactor.learn_environment({"CHART": image})
    assert redactor.text(image) == image
    assert not redactor.holds_secret("a", "registry.local:5000/charts/app:1.2")


def test_no_secret_of_the_present_state_is_forgotten():
    redactor, large = Redactor(), "x" * (REMEMBERED_CHARACTERS + 1)
    redactor.learn_state({"an-earlier-one"})
    redactor.learn_state({large, "a-small-one"})
    assert redactor.text(f"{large} a-small-one an-earlier-one") == "[secret] [secret] [secret]"


def test_a_key_of_a_secret_map_is_a_secret_if_it_may_be_data():
    plaintext = json.dumps({"apiVersion": [{"tok-4f9a01": ""}]})
    state = {SIGNATURE_KEY: SECRET_SIGNATURE, "plaintext": plaintext}
    assert secrets_in(json.dumps(state)) == {plaintext, "tok-4f9a01"}


def test_a_secret_is_masked_as_a_key_of_an_event():
    assert knowing(A="open-sesame").json_value({"open-sesame": 1}) == {"[secret]": 1}


def test_the_old_name_of_a_resource_that_is_named_after_a_secret_is_masked():
    redactor = knowing(TOKEN="the-new-token")
    renames, start = Renames(redactor), "urn:pulumi:dev::app::"
    renames.note_created(f"{start}a:b:User::for-the-new-token")
    renames.note_deleted(f"{start}a:b:User::for-the-old-token")
    renames.note_deleted(f"{start}a:b:Role::for-another-thing")
    assert redactor.text("for-the-old-token for-another-thing") == "for-[secret] for-another-thing"
