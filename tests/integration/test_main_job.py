"""One Program from apply to destroy, with kubectl, curl and `flumi agent deploy`."""

import json
import shutil

from tests.support.commands import ROOT, flumi, run
from tests.support.tarballs import digest_of, tree


def test_apply_ready_download_deploy_edit_redeploy_destroy(
    cluster, served, manager, pulumi_env, tmp_path
):
    manifest = shutil.copy(ROOT / "examples/hello.yaml", tmp_path)
    site = tmp_path / "site"

    def artifact():
        return served.get("hello")["status"]["artifact"]

    def deploy(*arguments):
        common = ("agent", "deploy", "--stack=dev", f"--config=directory={site}", "--json")
        env = pulumi_env | {"KUBECONFIG": cluster.sandbox.variables["KUBECONFIG"]}
        return json.loads(flumi(*common, *arguments, env=env).stdout)

    served.kubectl("apply", "-f", manifest)
    served.kubectl("wait", "--for=condition=Ready", "program/hello")
    first = artifact()
    run("curl", "-qfsS", "-o", tmp_path / "hello.tar.gz", first["url"])
    assert digest_of((tmp_path / "hello.tar.gz").read_bytes()) == first["digest"]

    source = ("--flux-url", first["url"], "--flux-digest", first["digest"])
    assert deploy(*source, "--preview")["changes"] == {"create": 3}
    assert not site.exists()
    report = deploy(*source)
    assert report["result"] == "succeeded"
    assert report["outputs"] == {"path": str(site / "greeting.txt"), "size": 14}
    index = f"The greeting is in {site}/greeting.txt\n".encode()
    assert tree(site) == {"greeting.txt": b"Hello, world!\n", "index.txt": index}

    text = (tmp_path / "hello.yaml").read_text()
    (tmp_path / "hello.yaml").write_text(
        text.replace("Hello", "Ahoy").replace("index.txt", "i.txt")
    )
    served.kubectl("apply", "-f", manifest)
    deploy("--program", f"{served.name}/hello")
    assert artifact()["revision"].startswith("2@sha256:")
    assert tree(site) == {"greeting.txt": b"Ahoy, world!\n", "i.txt": index}

    assert deploy("--program", f"{served.name}/hello", "--destroy")["changes"] == {"delete": 3}
    assert tree(site) == {}
