import sys

from pulumi.automation import CommandResult

from agent.engine.diagnosis import diagnose
from agent.engine.event_log import read_batch
from agent.project.project_file import Project
from agent.redaction import Redactor, without_password
from agent.service.statuses import status_of
from tests.support.agent import write_files
from tests.support.commands import ROOT, run
from tests.support.projects import project


def test_the_generated_code_is_current(tmp_path):
    protos = [path.relative_to(ROOT) for path in ROOT.glob("agent/proto/*.proto")]
    outputs = (f"--python_out={tmp_path}", f"--pyi_out={tmp_path}")
    run(sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *protos, cwd=ROOT)
    fresh, committed = (
        {path.name: path.read_text() for path in root.glob("agent/proto/*_pb2.py*")}
        for root in (tmp_path, ROOT)
    )
    assert len(fresh) == 4
    assert committed == fresh, "run `make generate`"


def details_of(stderr, stdout=""):
    error = diagnose(CommandResult(stdout, stderr, 255), None, "3.0.0", Redactor())
    return b"".join(value for _, value in status_of(error, "up").trailers)


def test_pulumi_clouds_failures_are_recognised_in_the_clis_own_words_only():
    conflict = "error: [409] Conflict: Another update is currently in progress."
    assert b"UpdateConflict" in details_of(conflict)
    assert b"InvalidAccessToken" in details_of("error: invalid access token")
    assert details_of("error: update failed", stdout=conflict) == b""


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
    assert without_password(env["DATABASE"]) == "postgres://me@db/x"


def test_a_secret_of_the_config_leaves_an_events_structure_alone():
    redactor = Redactor()
    redactor.learn_config(["same", "postgres"])
    event = {"op": "same", "urn": "urn:postgres", "inputs": {"engine": "postgres"}}
    assert redactor.json_value(event) == event | {"inputs": {"engine": "[secret]"}}
    assert not redactor.has_environment_secret("postgres-primary")
    redactor.forget_config()
    assert redactor.json_value(event) == event


def test_verbose_logs_stay_out_of_a_diagnosis():
    stderr = "I1225 09:00:00.1 1 rpc.go:1] value={hunter2\nhunter2}\nerror: update failed\n"
    assert str(diagnose(CommandResult("", stderr, 1), None, "3", Redactor())) == "update failed"


def test_a_reader_holds_a_bounded_part_of_the_events(tmp_path):
    line = b'{"stdoutEvent": {"message": "%s"}}\n' % (b"x" * 1000)
    (tmp_path / "events").write_bytes(line * 5000 + line[:10])
    sizes, offset = [], 0
    while (read := read_batch(tmp_path / "events", offset))[0]:
        sizes.append(len(read[0]))
        offset = read[1]
    assert (sum(sizes), max(sizes) < 300) == (5000, True)


def test_an_included_requirements_file_counts_as_a_dependency(tmp_path):
    files = project(runtime="python") | {"requirements.txt": "-r deps/base.txt\n"}
    before, after = (
        Project.load(write_files(tmp_path, files | {"deps/base.txt": text})).dependency_fingerprint()
        for text in ("a==1", "a==2\n-r ../requirements.txt")
    )
    assert before != after
