"""Marked secrets go in by every way, every kind of run fails, and no way out shows one.

The provider's errors quote a file's path. So each path holds secrets, in the forms in which a real
provider might echo them, and a folder in the file's place makes every operation on it fail.
"""

import gzip
import json
from base64 import b64decode, b64encode
from types import SimpleNamespace
from urllib.parse import quote_plus

import pytest

from tests.support.cluster import unique
from tests.support.in_process import invoke
from tests.support.manager import request
from tests.support.projects import file_resource
from tests.support.tagging_provider import install_tagging, tags_resource
from tests.support.waiting import eventually

pytestmark = pytest.mark.long

MARK = "PLANTED"
ENVIRONMENT = {
    "UNASSUMING": f"{MARK} env&secrets",
    "ACCOUNT": json.dumps({"project_id": "shop-prod", "client_secret": f"{MARK}-field"}),
    "PEM": f"-----BEGIN KEY-----\n{MARK}-line-1\n{MARK}-line-2\n-----END KEY-----\n",
    "DB_PASSWORD": "pw-42",
    "AWS_REGION": "eu-west-1",
}
KEYS = {name: f"{MARK}-{name}" for name in ("envRefs", "accessToken", "env")}
ENCODED = b64encode(f"user:{ENVIRONMENT['UNASSUMING']}".encode()).decode()
ECHOES = [
    *KEYS.values(),
    *(f"{MARK}-envFrom", f"{MARK}-field", ENVIRONMENT["PEM"], "pw-42"),
    *(ENVIRONMENT["UNASSUMING"], quote_plus(ENVIRONMENT["UNASSUMING"]), ENCODED),
]
TRACES = (MARK, "pw-42", ENCODED[8:20])
NAMED = f"url-{KEYS['envRefs']}"
PLAIN = {
    "arn": "arn:aws:iam:eu-west-1:123456789012:root",
    "console": "https://console.rootless.example.test/shop-prod",
}


def from_secret(name, key):
    return {"type": "Secret", "secret": {"name": name, "key": key}}


def ways_out(stacks, name):
    """Return the text of everything that shows the Stack, also the values of its runs."""
    namespace = stacks.namespace

    def flumi(*arguments):
        return invoke(*arguments, "-n", namespace.name, env=stacks.env).output

    pod_logs = stacks.cluster.sandbox.logs.glob(f"pod_*{name}-workspace*")
    records = stacks.cluster.call("GET", f"{stacks.path[:-1]}runs")["items"]
    packed = (run["record"].get(field, "") for run in records for field in ("log", "resources"))
    diffs = stacks.cluster.call("GET", f"{stacks.path[:-1]}diffs")["items"]
    return {
        "values": "".join(gzip.decompress(b64decode(each["diff"])).decode() for each in diffs),
        "records": json.dumps(records),
        "packed in records": "".join(gzip.decompress(b64decode(each)).decode() for each in packed),
        "status": json.dumps(stacks.get(name)["status"]),
        "events": json.dumps(stacks.cluster.call("GET", f"{namespace.core}/events")),
        "pod": json.dumps(stacks.pod(name)),
        "pod logs": "".join(log.read_text() for log in pod_logs),
        "manager log": namespace.manager.log_text(),
        "metrics": request(f"http://{namespace.manager.metrics_address}/metrics").text,
        "flumi get": flumi("get", "stack", name, "-owide"),
        "flumi logs": flumi("logs", name) + flumi("logs", name, "--raw"),
    }


def after_failure(stacks, name, kind):
    def has_failed(obj):
        last = obj["status"].get("lastUpdate", {})
        return last.get("type") == kind and "Is a directory" in last.get("message", "")

    def has_event():
        events = stacks.cluster.call("GET", f"{stacks.namespace.core}/events")["items"]
        return any(event["message"].startswith(f"{run} failed") for event in events)

    run = stacks.when(name, has_failed)["lastUpdate"]["name"]
    eventually(has_event)
    return ways_out(stacks, name)


def create_stack(stacks, program, secrets):
    stacks.secret(f"{secrets}-config", word=f"{MARK}-secretsRef")
    stacks.secret(f"{secrets}-env", **ENVIRONMENT)
    stacks.secret(f"{secrets}-more", MORE=f"{MARK}-envFrom")
    stacks.secret(secrets, **KEYS, backend=stacks.backend)
    template = {
        "env": [{"name": "B", "valueFrom": {"secretKeyRef": {"name": secrets, "key": "env"}}}],
        "envFrom": [{"secretRef": {"name": f"{secrets}-more"}, "prefix": "MY_"}],
    }
    return stacks.create(
        program,
        backend=None,
        secrets={"inline": f"{MARK}-inline", "login": "root"},
        secretsRef={"word": from_secret(f"{secrets}-config", "word")},
        envRefs={
            "A": from_secret(secrets, "envRefs"),
            "PULUMI_BACKEND_URL": from_secret(secrets, "backend"),
        },
        envSecrets=[f"{secrets}-env"],
        accessTokenSecret=secrets,
        workspaceTemplate={"spec": template},
        updateTemplate={"spec": {"continueOnError": True}},
    )


@pytest.fixture(scope="module")
def story(shared_stacks):
    """Deploy and find drift. Then fail a check, an update, a preview, a plan and a destroy."""
    stacks, secrets, files = shared_stacks, unique("planted"), shared_stacks.folder / "files"
    paths = {
        "file": f"{files}/echo {' , '.join(ECHOES)}",
        "other": f"{files}/${{word}} ${{inline}}",
    }
    program = stacks.namespace.create(
        program={
            "config": {key: {"type": "string"} for key in ("word", "inline", "login")},
            "resources": {name: file_resource(path, "one") for name, path in paths.items()},
            "outputs": PLAIN | {"leak": "${file.path}", "word": "${word}", NAMED: "plain"},
        }
    )
    name = create_stack(stacks, program, secrets)
    status = stacks.ready(name)
    seen = {"success": ways_out(stacks, name)}

    deployed = [path for path in files.rglob("*") if path.is_file()]
    for file in deployed:
        file.write_text(ENVIRONMENT["UNASSUMING"])
    shown = stacks.flumi("drift", name, status=2).stdout
    seen["drift"] = ways_out(stacks, name) | {"flumi drift": shown}

    for file in deployed:
        file.unlink()
        file.mkdir()
    shown = stacks.flumi("drift", name, status=1).stderr
    seen["failed check"] = ways_out(stacks, name) | {"flumi drift": shown}

    edits = {name: {"properties": {"content": "two"}} for name in paths}
    stacks.namespace.patch(program, program={"resources": edits})
    seen["up"] = after_failure(stacks, name, "up")

    stacks.edit(name, preview=True, refresh=True)
    seen["preview"] = after_failure(stacks, name, "preview")

    stacks.edit(name, preview=None, approval="Always")
    seen["failed plan"] = after_failure(stacks, name, "plan")
    stacks.edit(name, refresh=None)
    stacks.plan(name)
    seen["plan"] = ways_out(stacks, name) | {"flumi plan": stacks.flumi("plan", name).stdout}

    # Without this Secret the source is refused, and only the state still knows the configuration.
    stacks.edit(name, approval=None, secrets=None, secretsRef=None, suspend=True)
    stacks.cluster.call("DELETE", f"{stacks.namespace.core}/secrets/{secrets}-config")
    stacks.delete(name)
    stacks.edit(name, suspend=None, retryMaxBackoffDurationSeconds=1)
    seen["destroy"] = after_failure(stacks, name, "destroy")
    stacks.edit(name, destroyOnFinalize=False)
    return SimpleNamespace(status=status, seen=seen, backend=stacks.backend)


def leaks_in(seen):
    return [
        (way, text[max(0, text.find(trace) - 100) :][:200])
        for way, text in seen.items()
        for trace in TRACES
        if trace in text
    ]


@pytest.mark.parametrize(
    "run", ["success", "drift", "failed check", "up", "preview", "failed plan", "plan", "destroy"]
)
def test_no_way_out_shows_a_secret(story, run):
    assert leaks_in(story.seen[run]) == []


@pytest.mark.parametrize("run", ["up", "preview", "destroy"])
def test_a_failure_still_says_what_went_wrong(story, run):
    for way in ("status", "events", "flumi get", "flumi logs", "records", "packed in records"):
        assert "/files/echo [secret] , [secret] , " in story.seen[run][way], way
    assert "Is a directory: [secret]" in story.seen[run]["status"]


def test_a_destroy_does_without_the_source_when_pulumi_refuses_the_configuration(
    story, pytestconfig
):
    # Unlike 3.125, Pulumi 3.277 checks the configuration only for a destroy that runs the program.
    is_refused = not pytestconfig.getoption("pulumi")
    assert (
        "configuration does not suit the source" in story.seen["destroy"]["events"]
    ) == is_refused


def test_pulumi_gives_no_warning_that_would_make_the_agent_read_the_state(story):
    assert "warning:" not in story.seen["success"]["packed in records"]


def test_only_the_outputs_that_hold_a_secret_are_hidden(story):
    hidden = dict.fromkeys(["leak", "word", "url-[secret]"], "[secret]")
    assert story.status["outputs"] == PLAIN | hidden


def test_a_backend_url_from_a_secret_is_shown(story):
    assert story.status["identity"]["backend"] == story.backend


def resources_with(folder, credential):
    """Return resources that have a secret in a name, as a plain key and as a secret map's key."""
    hidden = {unique(f"{MARK}-key-1"): unique(f"{MARK}-only-in-the-state")}
    return {
        f"user-{credential}": file_resource(folder / unique("user"), ""),
        "plain": tags_resource(folder / "plain", {credential: "admin"}),
        "hidden": tags_resource(folder / "hidden", {"fn::secret": hidden}),
    }


@pytest.fixture(scope="module")
def rotation(shared_stacks):
    """Rotate a credential, fail a check on a new pod, and deploy a secret that is new each time."""
    stacks, secret, folder = shared_stacks, unique("rotated"), shared_stacks.folder
    install_tagging(stacks.env)
    old, new = f"{MARK}-before", f"{MARK}-after"
    stacks.secret(secret, token=old)
    program = stacks.namespace.create(program={"resources": resources_with(folder, old)})
    name = stacks.create(program, envRefs={"API_TOKEN": from_secret(secret, "token")})
    stacks.ready(name)

    stacks.remove_pod(name)
    stacks.edit(name, suspend=True)
    stacks.ready(name)
    stacks.change_secret(secret, token=new)
    stacks.namespace.patch(program, program={"resources": None, "outputs": {"a": "b"}})
    stacks.namespace.patch(program, program={"resources": resources_with(folder, new)})
    stacks.edit(name, suspend=None)
    stacks.ready(name, program)
    seen = {"rotation": ways_out(stacks, name)}

    stacks.remove_pod(name)
    (folder / "hidden").unlink()
    (folder / "hidden").mkdir()
    shown = stacks.flumi("drift", name, status=1).stderr
    seen["new pod"] = ways_out(stacks, name) | {"flumi drift": shown}

    # Linux gives this file a new text, with a line end, at each read.
    random = {"type": "localfile:index:File", "get": {"id": "/proc/sys/kernel/random/uuid"}}
    password = {"fn::secret": f"{MARK}-${{random.content}}{MARK}-second-line"}
    fresh = {"random": random, "login": file_resource(folder / "login", password)}
    stacks.edit(name, approval="Always", destroyOnFinalize=False)
    stacks.namespace.patch(program, program={"resources": fresh})
    stacks.flumi("wait", name, status=2)
    stacks.flumi("approve", name, stacks.plan(name)["id"])
    seen["made in the run"] = ways_out(stacks, name)
    return seen


@pytest.mark.parametrize(
    ("run", "trace"),
    [
        ("rotation", "user-[secret]"),
        ("new pod", "cannot tag with {'[secret]': '[secret]'}"),
        ("made in the run", "File::login"),
    ],
)
def test_no_way_out_shows_a_key_a_name_or_a_fresh_secret(rotation, run, trace):
    assert leaks_in(rotation[run]) == []
    assert trace in rotation[run]["records"]


def test_a_rotated_credential_shows_in_no_value(shared_stacks):
    """The state has the old credential as plain text, and no later pod is given it."""
    stacks, secret, folder = shared_stacks, unique("rotated"), shared_stacks.folder / "rotated"
    old, new = f"{MARK}-in-the-state", f"{MARK}-in-the-secret"

    def resources(credential, hosts):
        contents = {
            "whole": credential,
            "lines": f"login {credential}\nport 1\n",
            "json": json.dumps({"hosts": [*hosts, credential]}),
            "plain": f"visible {hosts}",
        }
        return {name: file_resource(folder / name, text) for name, text in contents.items()}

    stacks.secret(secret, token=old)
    leaving = {"leaving": file_resource(folder / "leaving", f"key {old}")}
    program = stacks.namespace.create(
        program={"resources": resources(old, []) | leaving, "outputs": {"url": f"db/{old}"}}
    )
    name = stacks.create(program, envRefs={"API_TOKEN": from_secret(secret, "token")})
    stacks.ready(name)
    stacks.change_secret(secret, token=new)

    stacks.remove_pod(name)
    (folder / "lines").write_text(f"port 2\nlogin {old}\n")
    (folder / "whole").unlink()
    shown = stacks.flumi("drift", name, status=2).stdout
    assert "~ content: (secret) => (secret)" in shown

    (folder / "whole").touch()
    stacks.edit(name, suspend=True, approval="Always")
    stacks.reason(name, "Suspended")
    stacks.remove_pod(name)
    edit = {"resources": resources(new, ["first"]) | {"leaving": None}, "outputs": {"url": None}}
    stacks.namespace.patch(program, program=edit)
    stacks.edit(name, suspend=None)
    plan = stacks.plan(name)
    shown += stacks.flumi("plan", name).stdout
    stacks.remove_pod(name)
    stacks.flumi("approve", name, plan["id"])
    assert """~ content: "visible []" => "visible ['first']\"""" in shown
    assert leaks_in(ways_out(stacks, name) | {"shown": shown}) == []


def test_a_backend_that_cannot_be_opened_is_named_without_its_passwords(shared_stacks):
    stacks, secret = shared_stacks, unique("backend")
    # Pulumi refuses these parameters, quotes the URL in its error, and connects to nothing.
    url = f"{stacks.backend}?via=postgres://me:a@{MARK}-1@db&sslpassword={MARK}-2"
    stacks.secret(secret, PULUMI_BACKEND_URL=url)
    name = stacks.create(stacks.program(), backend=None, envSecrets=[secret])
    stacks.when(name, lambda obj: "invalid query parameter" in json.dumps(obj["status"]))
    seen = ways_out(stacks, name)
    assert leaks_in(seen) == []
    assert f"{stacks.backend}?" in seen["status"]
    assert "sslpassword=[secret]" in seen["status"]
