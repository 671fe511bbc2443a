"""A run on a warm pod gets the values and the files that a fresh pod would get."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from agent.mounted_values import FROZEN_VARIABLE
from tests.support.cluster import unique

KEYS = ("word", "plain")
# Each entry names a variable, and the kind of object that it comes from.
VARIABLES = {
    "ENV_SECRETS": "secrets",
    "ENV_REFS": "secrets",
    "ENVS": "configmaps",
    "TEMPLATE_ENV": "configmaps",
    "TEMPLATE_ENV_FROM": "secrets",
}


class Rotating:
    """A Stack that gets each value from a Secret or a ConfigMap of its own."""

    def __init__(self, stacks):
        self.stacks, self._prefix = stacks, unique("value")
        self._kinds = VARIABLES | {"word": "secrets", "plain": "configmaps"}
        for key in self._kinds:
            self._write("POST", "", key, "old-value")
        self.program = stacks.program(config={key: {"type": "string"} for key in KEYS})
        in_secret = {"type": "Secret"}
        template = {
            "env": [
                {
                    "name": "TEMPLATE_ENV",
                    "valueFrom": {"configMapKeyRef": self._key("TEMPLATE_ENV")},
                }
            ],
            "envFrom": [{"secretRef": {"name": self.name_of("TEMPLATE_ENV_FROM")}}],
        }
        self.name = stacks.create(
            self.program,
            secretsRef={"word": in_secret | {"secret": self._key("word")}},
            configRef={"plain": self._key("plain")},
            envSecrets=[self.name_of("ENV_SECRETS")],
            envRefs={"ENV_REFS": in_secret | {"secret": self._key("ENV_REFS")}},
            envs=[self.name_of("ENVS")],
            workspaceTemplate={"spec": template},
        )
        stacks.ready(self.name)

    def name_of(self, key):
        return f"{self._prefix}-{key.lower().replace('_', '-')}"

    def _key(self, key):
        return {"name": self.name_of(key), "key": key}

    def _write(self, method, suffix, key, value):
        kind = self._kinds[key]
        body = {"metadata": {"name": self.name_of(key)}}
        body["stringData" if kind == "secrets" else "data"] = {key: value}
        self.stacks.cluster.call(method, f"{self.stacks.namespace.core}/{kind}{suffix}", body)

    def run_after(self, **values):
        """Change the values and then at once the Program, as one `kubectl apply` does."""
        stacks, before = self.stacks, self.stacks.pod(self.name)["metadata"]["uid"]
        for key, value in values.items():
            self._write("PATCH", f"/{self.name_of(key)}", key, value)
        stacks.rewrite(self.program, f"${{word}} ${{plain}} {unique('edit')}")
        stacks.ready(self.name, self.program)
        return SimpleNamespace(
            config=stacks.content(self.program).split()[:2],
            env=stacks.agent_process(self.name).environ(),
            was_warm=stacks.pod(self.name)["metadata"]["uid"] == before,
        )


@pytest.fixture(scope="module")
def rotating(shared_stacks):
    return Rotating(shared_stacks)


def test_the_pod_stays_if_no_value_has_changed(rotating):
    assert rotating.run_after().was_warm


def test_new_configuration_reaches_the_warm_pod(rotating):
    run = rotating.run_after(word="new-secret", plain="new-plain")
    assert (run.config, run.was_warm) == (["new-secret", "new-plain"], True)


def test_a_run_does_not_see_the_files_of_the_last_one(rotating):
    leftover = Path(rotating.stacks.agent_process(rotating.name).cwd(), "workspace/leftover")
    leftover.touch()
    assert rotating.run_after().was_warm
    assert not leftover.exists()


def test_the_pod_watches_the_source_of_every_variable(rotating):
    bootstrap = rotating.stacks.pod(rotating.name)["spec"]["initContainers"][0]
    (paths,) = (entry["value"] for entry in bootstrap["env"] if entry["name"] == FROZEN_VARIABLE)
    assert {path.split("/")[1] for path in paths.split()} == set(map(rotating.name_of, VARIABLES))


# Each case costs a pod. One changes single keys, and the other objects that are used whole.
@pytest.mark.parametrize(
    "names",
    [("ENV_REFS", "TEMPLATE_ENV"), ("ENV_SECRETS", "ENVS", "TEMPLATE_ENV_FROM")],
    ids="+".join,
)
def test_a_run_gets_the_new_values_of_its_variables(names, rotating):
    values = dict.fromkeys(names, "new-value")
    env = rotating.run_after(**values).env
    assert {name: env[name] for name in names} == values


def test_a_warm_pod_notices_that_its_pulumi_stack_has_vanished(stacks):
    program = stacks.program()
    stacks.ready(name := stacks.create(program))
    for state in stacks.folder.glob("state/.pulumi/stacks/*/dev.json*"):
        state.unlink()
    stacks.rewrite(program, "two")
    stacks.reason(name, "StackNotFound")


def test_an_init_containers_edit_holds_for_every_revision(stacks):
    edit = ["sed", "-i", "s/draft/final/", "/share/workspace/Pulumi.yaml"]
    editor = {"name": "editor", "image": "any", "command": edit}
    editor["volumeMounts"] = [{"name": "share", "mountPath": "/share"}]
    template = {"podTemplate": {"spec": {"initContainers": [editor]}}}
    program = stacks.program("first draft")
    name = stacks.create(program, workspaceTemplate={"spec": template})
    stacks.ready(name)
    assert stacks.content(program) == "first final"
    stacks.rewrite(program, "second draft")
    stacks.ready(name, program)
    assert stacks.content(program) == "second final"
