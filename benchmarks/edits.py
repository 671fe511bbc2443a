"""An edit to a Program whose Stack has a warm pod, against the same edit with Pulumi by hand."""

import itertools
from contextlib import ExitStack

from benchmarks.figures import alternately, ratio, seconds_of
from benchmarks.stacks import UP, managed, seconds_until_ready
from tests.conformance.kubernetes_provider import editable_by_pods, install_provider
from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.commands import run
from tests.support.projects import file_resource, project
from tests.support.s3 import CREDENTIALS, S3Server
from tests.support.stacks import literals

UP_WITH_PREVIEW = ("up", "--yes", "--non-interactive")
SAVING_ONCE = {"PULUMI_EXPERIMENTAL": "true", "PULUMI_SKIP_CHECKPOINTS": "true"}
"""A large stack is created with these, since saving its state after each step takes very long."""
SECRET = "hunter2-hunter2"


class Twins:
    """A Stack, and a Pulumi stack that is run by hand. Each edit gives one of them a new text.

    `program_for(side, text)` returns one side's program, with the text in a section's first entry.
    """

    def __init__(self, stacks, program_for, env=None, **spec):
        self._stacks = stacks
        self._program_for = program_for
        self._texts = map(str, itertools.count())
        self._env = stacks.env | {"PULUMI_BACKEND_URL": spec.get("backend", stacks.backend)}
        self._env |= env or {}
        self._bare = unique("bare")
        self._folder = write_files(stacks.folder / self._bare, project(name=self._bare))
        self.pulumi("stack", "init", "dev")
        self._program = stacks.namespace.create(program=program_for("ours", "first"))
        self.name = stacks.create(self._program, envRefs=literals(env or {}), **spec)
        stacks.ready(self.name)

    def pulumi(self, *arguments):
        run("pulumi", *arguments, env=self._env, cwd=self._folder, timeout=1800)

    def unset(self, variables):
        self._env = {name: value for name, value in self._env.items() if name not in variables}
        self._stacks.edit(self.name, envRefs=dict.fromkeys(variables))
        self._stacks.ready(self.name)

    def by_hand(self, command=UP):
        program = self._program_for("bare", next(self._texts))
        write_files(self._folder, project(name=self._bare, **program))
        return seconds_of(lambda: self.pulumi(*command))

    def edit(self):
        """Send only the first entry of each section, as `kubectl apply` sends only what differs."""
        program = self._program_for("ours", next(self._texts))
        changes = {name: dict(itertools.islice(part.items(), 1)) for name, part in program.items()}
        self._stacks.namespace.patch(self._program, program=changes)

    def through_the_stack(self, change=None, updated=1):
        seconds = seconds_until_ready(self._stacks, self.name, change or self.edit)
        changes = self._stacks.ready(self.name)["history"][0]["changes"]
        assert changes.get("update", 0) == updated, changes
        return seconds

    def after_approval(self):
        self.edit()
        plan = self._stacks.plan(self.name)["id"]
        return self.through_the_stack(lambda: self._stacks.annotate(self.name, approved_plan=plan))


def without_resources(cluster):
    with ExitStack() as cleanup:
        stacks, _ = managed(cluster, cleanup)
        twins = Twins(stacks, lambda _, text: {"outputs": {"text": text}})
        times = alternately(15, lambda: twins.through_the_stack(updated=0), twins.by_hand)
        yield ratio("An edit to Ready with no resources, against `pulumi up`", *times, at_most=1.5)

        def with_secret(side, text):
            resources = {"file": file_resource(stacks.folder / side, text)}
            return {"config": {"word": {"type": "string", "secret": True}}, "resources": resources}

        stacks.secret("words", word=SECRET)
        reference = {"type": "Secret", "secret": {"name": "words", "key": "word"}}
        twins = Twins(stacks, with_secret, secretsRef={"word": reference})
        twins.pulumi("config", "set", "--secret", "word", SECRET)
        times = alternately(15, twins.through_the_stack, twins.by_hand)
        yield ratio("The same with one resource and a Secret", *times, at_most=1.5)


def with_kubernetes(cluster, count=50):
    with ExitStack() as cleanup:
        stacks = _with_provider(cluster, cleanup)
        twins = Twins(stacks, _config_maps(stacks.namespace.name, count))
        twins.by_hand()
        times = alternately(7, twins.through_the_stack, twins.by_hand)
        work = f"An edit to one of {count} Kubernetes objects, against `pulumi up --skip-preview`"
        yield ratio(work, *times, at_most=1.15)

        def with_preview():
            return twins.by_hand(UP_WITH_PREVIEW)

        stacks.edit(twins.name, approval="Destructive")
        stacks.ready(twins.name)
        times = alternately(7, twins.through_the_stack, with_preview)
        work = "The same under `approval: Destructive`, against `pulumi up` with its preview"
        yield ratio(work, *times, at_most=1.2)

        stacks.edit(twins.name, approval="Always")
        stacks.ready(twins.name)
        times = alternately(7, twins.after_approval, with_preview)
        yield ratio("From an approval to Ready, against the same command", *times, at_most=1.2)


def with_large_state(cluster, count=2000):
    with ExitStack() as cleanup:
        stacks = _with_provider(cluster, cleanup)
        (folder := stacks.folder / "s3").mkdir()
        server = S3Server(folder, cleanup)
        backend = f"s3://{server.new_bucket()}?endpoint=http://127.0.0.1:{server.port}"
        program_for = _config_maps(stacks.namespace.name, count)
        backend += "&s3ForcePathStyle=true"
        twins = Twins(stacks, program_for, CREDENTIALS | SAVING_ONCE, backend=backend)
        twins.by_hand()
        twins.unset(SAVING_ONCE)
        times = alternately(3, twins.through_the_stack, twins.by_hand)
    work = f"An edit to one of {count:,} objects on S3, against `pulumi up --skip-preview`"
    yield ratio(work, *times, at_most=1.25)


def _with_provider(cluster, cleanup):
    """Return Stacks whose pods may edit their own namespace with the Kubernetes provider."""
    stacks, _ = managed(cluster, cleanup)
    install_provider(cluster.sandbox)
    editable_by_pods(stacks.namespace)
    return stacks


def _config_maps(namespace, count):
    """Return a program of ConfigMaps. The text is in the annotations of the first one."""

    def config_map(name, text):
        metadata = {"name": name, "namespace": namespace, "annotations": {"text": text}}
        properties = {"metadata": metadata, "data": {"level": "info"}}
        return {"type": "kubernetes:core/v1:ConfigMap", "properties": properties}

    def program_for(side, text):
        objects = (config_map(f"{side}-{n}", text if n == 0 else "same") for n in range(count))
        return {"resources": {f"map-{n}": each for n, each in enumerate(objects)}}

    return program_for
