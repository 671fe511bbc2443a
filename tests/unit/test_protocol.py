import sys

from pulumi.automation import CommandResult

from agent.diagnosis import diagnose
from agent.redaction import Redactor, without_password
from agent.service.statuses import status_of
from tests.support.commands import ROOT, run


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
