"""Builds the Dockerfile, and runs the shipped manager, workspaces and tester from the image."""

import json
import os
import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.sandbox import Sandbox
from tests.image.bases import Buildah, make_bases
from tests.support import install
from tests.support.cluster import Cluster, unique
from tests.support.commands import ROOT, flumi, run
from tests.support.manager import request
from tests.support.projects import file_resource
from tests.support.stacks import Stacks
from tests.support.waiting import eventually

IMAGE = "flumi:0.1.0"
PROVIDER = """#!/bin/sh
cd /share/agent && exec lib/ld.so --library-path lib "$PWD/bin/python" -m flumi.sandbox.provider
"""


class ImageSandbox(Sandbox):
    node_module = "tests.image.node"


@pytest.fixture(scope="module")
def images(tools, tmp_path_factory):
    """Their configuration and root folders, by name."""
    assert os.geteuid() == 0, "make image-check needs root, for debootstrap and for mounts"
    for program in ("buildah", "debootstrap"):
        assert shutil.which(program), f"make image-check needs {program}"
    storage, context = map(tmp_path_factory.mktemp, ("storage", "context"))
    buildah, found = Buildah(storage), {}
    make_bases(buildah, context, tools)
    buildah.build_flumi(IMAGE, ROOT)
    for name in (IMAGE, "pulumi", "bare"):
        config = json.loads(buildah("inspect", "--type=image", name))["OCIv1"]["config"]
        found[name] = config | {"root": buildah("mount", buildah("from", "--pull-never", name))}
    yield found
    for folder in (storage, context):
        shutil.rmtree(folder)


@pytest.fixture(scope="module")
def system(tools, images):
    """flumi-system, with one replica running in the image on its service account."""
    with ExitStack() as cleanup, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEST_IMAGES", json.dumps(images))
        patch.setenv("PYTHONPATH", str(ROOT))
        cluster = Cluster(cleanup.enter_context(ImageSandbox(tools, manager=False)))
        namespace = install.with_kustomize(cluster)
        pod, probes = install.shipped_pod(namespace), reserve_port(cleanup)
        pod["metadata"]["name"] = "manager"
        pod["spec"]["containers"][0]["args"] += [
            *("--program-fs-addr=127.0.0.1:0", "--program-fs-adv-addr="),
            "--program-fs-debug-addr=0",
            *(
                "--metrics-bind-address=127.0.0.1:0",
                f"--health-probe-bind-address=127.0.0.1:{probes}",
            ),
        ]
        cluster.call("POST", f"{namespace.core}/pods", pod)
        namespace.publish()
        assert request(f"http://127.0.0.1:{probes}/readyz").status == 200
        yield namespace
        assert "Traceback" not in namespace.kubectl("logs", "manager").stdout


@pytest.fixture
def stacks(system, tmp_path):
    return Stacks(system.cluster.namespace(), tmp_path)


def deploy(stacks, program, image=None, more_mounts=()):
    mounts = {"/state": stacks.folder / "state", **dict(more_mounts)}
    names = {path: unique("volume") for path in mounts}
    pod = {
        "volumes": [{"name": names[at], "hostPath": {"path": str(p)}} for at, p in mounts.items()],
        "containers": [
            {
                "name": "pulumi",
                "volumeMounts": [{"name": n, "mountPath": p} for p, n in names.items()],
            }
        ],
    }
    env = [{"name": "PULUMI_CONFIG_PASSPHRASE", "value": "test"}]
    template = {"spec": {"image": image, "env": env, "podTemplate": {"spec": pod}}}
    return stacks.create(program, backend="file:///state", workspaceTemplate=template)


def test_it_is_not_root_and_has_no_sandbox_or_build_tools(images):
    image = images[IMAGE]
    assert (image["User"], image["Entrypoint"]) == ("1000:1000", ["flumi"])
    records = Path(image["root"]).glob("opt/flumi/lib/*/site-packages/*.dist-info")
    installed = {record.stem.replace("_", "-").lower() for record in records} - {"flumi-0.1.0"}
    lines = (ROOT / "requirements/runtime.txt").read_text().splitlines()
    assert installed < {line.partition(" ")[0].replace("==", "-") for line in lines}
    assert not [name for name in installed if "rattler" in name or "hatchling" in name]


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_every_dependency_has_a_wheel_for_the_real_base(machine, tmp_path):
    version = re.search(r"PYTHON_IMAGE=python:([\d.]+)", (ROOT / "Dockerfile").read_text())[1]
    target = (f"--python-version={version}", f"--python-platform={machine}-manylinux_2_36")
    uv = (Path(sys.executable).with_name("uv"), "pip", "install", "--dry-run", "--no-deps")
    wanted = ("--only-binary=:all:", "-r", ROOT / "requirements/runtime.txt")
    assert "+ grpcio==" in run(*uv, f"--target={tmp_path}", *target, *wanted).stderr


def test_it_runs_yaml_and_python_and_names_the_way_to_other_runtimes(stacks):
    namespace = stacks.namespace
    name = deploy(stacks, namespace.create(program={"outputs": {"from": "yaml"}}))
    assert stacks.ready(name)["outputs"] == {"from": "yaml"}
    shown = flumi("logs", name, "-n", namespace.name, env=stacks.env).stdout
    assert "+ 1 created" in shown

    source = "import os, pulumi\npulumi.export('uid', os.getuid())\n"
    files = {"__main__.py": source, "requirements.txt": "pulumi\n"}
    for runtime in ("python", {"name": "python", "options": {"virtualenv": "venv"}}):
        name = deploy(stacks, namespace.create(program={"runtime": runtime}, files=files))
        assert stacks.ready(name)["outputs"] == {"uid": 1000}

    name = deploy(stacks, namespace.create(program={"runtime": "nodejs"}), IMAGE)
    stacks.reason(name, "RuntimeMissing", "set workspaceTemplate.spec.image")


def test_the_agent_deploys_from_an_image_without_python(stacks, images, tmp_path):
    assert not list(Path(images["pulumi"]["root"]).glob("usr/**/bin/python*"))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/pulumi-resource-localfile").write_text(PROVIDER)
    (tmp_path / "bin/pulumi-resource-localfile").chmod(0o755)
    made = tmp_path / "state/made"
    program = {"resources": {"file": file_resource("/state/made", "by the copy")}}
    program = stacks.namespace.create(program=program)
    name = deploy(stacks, program, "pulumi", {"/usr/local/bin": tmp_path / "bin"})
    stacks.ready(name)
    assert (made.read_text(), made.stat().st_uid) == ("by the copy", 1000)
    stacks.delete(name)
    stacks.gone(name)
    assert not made.exists()


def test_the_agent_needs_not_even_a_c_library(stacks):
    name = deploy(stacks, stacks.namespace.create(program={"outputs": {"a": 1}}), "bare")
    assert stacks.ready(name)["outputs"] == {"a": 1}


def test_state_in_the_containers_own_files_is_refused(stacks):
    passphrase = {"type": "Literal", "literal": {"value": "test"}}
    program, env = stacks.namespace.create(program={}), {"PULUMI_CONFIG_PASSPHRASE": passphrase}
    stacks.reason(stacks.create(program, backend="file:///opt", envRefs=env), "EphemeralBackend")


def test_the_tester_runs_in_the_image(system):
    objects = install.rendered({"check": {"schedule": "@daily", "stateClaim": "state"}})
    tester = [obj for (_, name), obj in objects.items() if name.startswith("flumi-tester")]
    system.kubectl("apply", "-f", "-", input="".join(map(json.dumps, tester)))
    system.kubectl("create", "job", "once", "--from=cronjob/flumi-tester")
    path = "/apis/batch/v1/namespaces/flumi-system/jobs/once"
    eventually(lambda: system.cluster.call("GET", path)["status"].get("conditions"), seconds=90)
    assert system.kubectl("logs", "job/once").stdout.endswith("ok: cleaned up\n")
