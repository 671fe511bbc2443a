"""`flumi lint`, and the JSON Schemas for editors."""

import codecs
import json

import jsonschema
import pytest
import yaml

from controllers.stack.rules.decide import decide
from tests.support.commands import ROOT
from tests.support.in_process import error_of, invoke
from tests.support.misspelling import VALID, manifest, with_an_unknown_key
from tests.support.observations import observe, shown, stack
from tests.unit.controllers.stack.spec.test_validation import (
    INVALID,
    nested,
    pod_template,
    secret_ref,
)

MISSPELT = """\
apiVersion: pulumi.com/v1
kind: Stack
metadata: {name: web}
spec:
  stack: dev  # A comment.
  programRef: {name: web}
  destroyOnFinalise: true
"""
ADVICE = 'unknown key "destroyOnFinalise" in spec: did you mean "destroyOnFinalize"?'
NO_VERSION = {
    "sourceRef": {"apiVersion": "source.toolkit.fluxcd.io", "kind": "Bucket", "name": "a"}
}
# The manager's own names are unknown offline, and lint has more exact words for the others.
SAID_OTHERWISE = ("manager's own", "malformed", "too deeply", "exactly one")


def lint(*documents, status=1):
    text = "\n---\n".join(each if isinstance(each, str) else json.dumps(each) for each in documents)
    return json.loads(invoke("lint", "-", "-o", "json", input=text, status=status).stdout)


def messages(*documents, **options):
    return [found["message"] for found in lint(*documents, **options)]


def a_stack(**spec):
    return manifest("Stack", spec={"stack": "dev", "programRef": {"name": "a"}} | spec)


def in_workspace(**spec):
    return a_stack(workspaceTemplate={"spec": spec})


def test_a_misspelt_key_is_named_with_its_file_line_and_likely_spelling(tmp_path):
    (tmp_path / "web.yaml").write_text(MISSPELT)
    result = invoke("lint", tmp_path, status=1)
    assert result.stdout == f"{tmp_path}/web.yaml:7: error: Stack/web: {ADVICE}\n"
    assert result.stderr == "error: checked 0 Programs and 1 Stack, and found 1 error\n"


def test_json_gives_each_part_its_own_key():
    place = {"file": "<stdin>", "line": 7, "object": "Stack/web", "field": "spec.destroyOnFinalise"}
    assert lint(MISSPELT) == [place | {"severity": "error", "message": ADVICE}]


@pytest.mark.parametrize(
    "content",
    [
        MISSPELT.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF8 + MISSPELT.encode(),
        MISSPELT.encode("utf-16"),
        f"{MISSPELT}---\n# Nothing.\n---\nkind: Secret\nkind: Secret\n".encode(),
        MISSPELT.replace("/v1", "/v1alpha1").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    assert invoke("lint", "-", input=content, status=1).stdout.endswith(
        f":7: error: Stack/web: {ADVICE}\n"
    )


def test_the_examples_pass():
    result = invoke("lint", ROOT / "examples")
    assert (result.stdout, result.stderr.endswith("9 Stacks, and found no errors\n")) == ("", True)


def test_objects_that_use_every_part_of_the_crds_pass():
    assert lint(*VALID, status=0) == []


def test_a_list_from_a_cluster_passes_with_its_status():
    stored = a_stack() | {"status": {"observedGeneration": "any"}}
    stored["metadata"] = {"name": "a", "uid": "1", "managedFields": [], "annotations": {"a": None}}
    assert lint({"apiVersion": "v1", "kind": "List", "items": [stored, stored]}, status=0) == []


def test_other_kinds_are_skipped_even_if_they_are_called_stack():
    other = {"apiVersion": "cloudformation.example.com/v1", "kind": "Stack", "spec": {"a": "b"}}
    workspace = {"apiVersion": "auto.pulumi.com/v1alpha1", "kind": "Workspace"}
    assert lint(other, workspace, "- a", "text", status=0) == []


@pytest.mark.parametrize(("keys", "obj"), list(with_an_unknown_key()))
def test_an_unknown_key_is_reported_once_wherever_it_is(keys, obj):
    # A Program passes most unknown keys on to Pulumi, with a warning.
    is_error = obj["kind"] == "Stack" or len(keys) < 2
    (found,) = lint(obj, status=int(is_error))
    assert found["field"] == ".".join([*map(str, keys), "bogus"])
    assert "hunter2" not in str(found)


@pytest.mark.parametrize(
    "spec", [spec for spec, words in INVALID if not any(w in words for w in SAID_OTHERWISE)]
)
def test_what_stalls_a_stack_is_an_error_in_the_managers_words(spec):
    subject = stack(**spec)
    obj = manifest("Stack", spec=json.loads(subject.spec.json))
    obj["metadata"]["namespace"] = subject.key.namespace
    assert sorted(messages(obj)) == sorted(shown(decide(observe(subject)))[2].split("; "))


@pytest.mark.parametrize(
    ("obj", "message"),
    [
        (a_stack(stack=1), "spec.stack must be text: put it in quotes"),
        (a_stack(stack=""), "spec.stack is empty"),
        (a_stack(refresh="true"), "spec.refresh must be true or false"),
        (
            a_stack(resyncFrequencySeconds="60"),
            "spec.resyncFrequencySeconds must be a whole number",
        ),
        (
            a_stack(workspaceReclaimPolicy="x"),
            "spec.workspaceReclaimPolicy must be Retain or Delete",
        ),
        (
            a_stack(updateTemplate={"spec": {"parallel": -1}}),
            "parallel must be from 0 to 2147483647",
        ),
        (a_stack(prerequisites=["a"]), "spec.prerequisites.0 must be a map"),
        (a_stack(envRefs={"A": None}), "spec.envRefs.A is missing or malformed"),
        (a_stack(config=nested(300)), "this is nested more than 200 levels deep"),
        (a_stack() | {"kind": "stack"}, "a Stack has apiVersion pulumi.com/v1 and kind Stack"),
        (a_stack() | {"apiVersion": "v1"}, "a Stack has apiVersion pulumi.com/v1 and kind Stack"),
        (a_stack() | {"metadata": {"name": "A"}}, 'lower-case letters, digits, "-" and "."'),
        (a_stack() | {"metadata": {"name": "a", "lables": {}}}, 'did you mean "labels"?'),
        (in_workspace(env=[{"name": "A", "value": 80}]), "value must be text: put it in quotes"),
        (in_workspace(resources={"limits": "1Gi"}), "resources.limits must be a map"),
        (in_workspace(resources={"cpu": 1}), "check its indentation, or remove it"),
        (manifest("Stack", spec={"stack": "a", "fluxSource": NO_VERSION}), "must be GROUP/VERSION"),
        (a_stack() | {"program": {}}, 'unknown key "program" in the object: remove it'),
        (manifest("Stack"), "spec is missing"),
        (manifest("Program", program={"resorces": {}}), 'did you mean "resources"?'),
        (MISSPELT.replace("destroyOnFinalise: true", "stack: prod"), "so remove one"),
    ],
)
def test_a_mistake_is_one_error(obj, message):
    (found,) = messages(obj)
    assert found.endswith(message)


def test_a_misspelt_required_key_gets_its_likely_spelling():
    found = messages(MISSPELT.replace("stack: dev", "stak: dev"))
    assert found[:2] == [
        "spec.stack is missing",
        'unknown key "stak" in spec: did you mean "stack"?',
    ]


def test_a_misspelt_key_of_the_pod_is_an_error():
    container = {
        "name": "pulumi",
        "volumeMounts": [{"name": "a", "mountPath": "/a", "readonly": 1}],
    }
    obj = a_stack(**pod_template(spec={"containers": [container], "nodeSelector": {"any": "key"}}))
    obj["spec"]["workspaceTemplate"]["spec"]["resources"] = {"limit": {"cpu": "1"}}
    meant = sorted(message.rpartition("did you mean ")[2] for message in messages(obj))
    assert meant == ['"limits"?', '"readOnly"?']


def test_a_pod_may_have_numbers_for_amounts_and_ports():
    container = {"name": "pulumi", "resources": {"limits": {"cpu": 1}, "claims": [{"name": "a"}]}}
    container |= {"livenessProbe": {"tcpSocket": {"port": 1}}, "args": None}
    pod = {"containers": [container], "volumes": [{"name": "a", "emptyDir": {"sizeLimit": 1}}]}
    assert lint(a_stack(**pod_template(spec=pod)), status=0) == []


def test_a_secrets_namespace_passes_while_the_stack_has_none():
    obj = a_stack(**secret_ref(namespace="team"), config={"id": 2**53 + 1})
    assert [found["field"] for found in lint(obj)] == ["spec.config.id"]


def test_an_error_in_a_list_has_the_line_of_its_item():
    text = MISSPELT.replace("destroyOnFinalise: true", "prerequisites:\n  - name: a\n  - {}")
    assert [found["line"] for found in lint(text)] == [9]


def test_an_unreadable_file_is_an_error_only_if_it_may_hold_our_kinds(tmp_path):
    (tmp_path / "tsconfig.json").write_text('{\n  // Note: this.\n  "a": 1\n}')
    assert ": warning: invalid YAML" in invoke("lint", tmp_path).stdout
    (tmp_path / "web.yaml").write_bytes(f"{MISSPELT}[".encode("utf-16"))
    assert ": error: invalid YAML" in invoke("lint", tmp_path, status=1).stdout


@pytest.mark.parametrize(
    ("written", "mistyped", "line", "words"),
    [
        ("  stack", "\tstack", 5, "indented with a tab"),
        ("  programRef", " \tprogramRef", 6, "indented with a tab"),
        ("kind: ", "kind:\xa0", 2, "no-break space"),
        ("spec:", "spec:\xa0", 4, "no-break space"),
        ("  stack", "\xa0\xa0stack", 5, "no-break space"),
        ("stack: ", "stack:\u3000", 5, "ideographic space"),
        ("stack: ", "stack: \xa0", 5, "no-break space"),
        ("programRef: {name: ", "programRef:\n    {name:\xa0", 7, "no-break space"),
        ("true", "true\xa0", 7, "no-break space"),
    ],
)
def test_a_character_that_looks_like_a_space_is_named(written, mistyped, line, words):
    found = lint(MISSPELT.replace("Finalise", "Finalize").replace(written, mistyped))
    assert [each["line"] for each in found if words in each["message"]] == [line]


def test_odd_spaces_inside_text_and_in_other_kinds_are_no_mistake():
    config = 'config: {a: 10\xa0km, b: "\xa0"}'
    other = "kind: ConfigMap\ndata: {a: b\xa0}"
    assert lint(MISSPELT.replace("destroyOnFinalise: true", config), other, status=0) == []


def test_an_odd_space_in_a_block_of_text_is_not_blamed_for_a_later_error():
    (message,) = messages(f"{MISSPELT}  a: |\n    b:\xa0c\n  ]")
    assert "no-break" not in message


def test_a_hostile_key_stays_on_one_line():
    output = invoke("lint", "-", input=json.dumps(a_stack(**{"a\n\x1b[2J": 1})), status=1).stdout
    assert output.removesuffix("\n").isprintable()


def test_a_path_that_does_not_exist_is_an_error():
    assert error_of("lint", "nowhere") == "error: nowhere does not exist"


def schema_errors(obj):
    schema = json.loads((ROOT / f"manifests/schemas/{obj['kind'].lower()}.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    return list(jsonschema.Draft7Validator(schema).iter_errors(obj))


def test_the_editors_schemas_accept_the_examples():
    texts = (example.read_text() for example in (ROOT / "examples").glob("*.yaml"))
    objects = [*(obj for text in texts for obj in yaml.safe_load_all(text)), *VALID]
    ours = [obj for obj in objects if obj["apiVersion"] == "pulumi.com/v1"]
    assert [schema_errors(obj) for obj in ours] == [[]] * 16


def test_the_editors_schemas_mark_an_unknown_key_wherever_it_is():
    for keys, obj in with_an_unknown_key():
        (error,) = schema_errors(obj)
        assert (tuple(error.path), "'bogus' was unexpected" in error.message) == (keys, True)


def test_a_freeze_is_checked_like_a_window():
    freeze = "{apiVersion: pulumi.com/v1, kind: Freeze, metadata: {name: all}, spec: {%s}}"
    assert messages(freeze % "start: 2027-12-23, end: 2028-01-03T08:00:00Z", status=0) == []
    assert messages(freeze % "timeZone: Berlin, selecter: {}") == [
        "spec.timeZone is not a time zone such as Europe/Berlin",
        'unknown key "selecter" in spec: did you mean "selector"?',
    ]
    (message,) = messages(a_stack(windows=[{"name": "x" * 64, "type": "Deny"}]))
    assert message.endswith("name has more than 63 characters")
