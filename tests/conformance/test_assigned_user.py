"""The real Go builds a project's code under a user id for which its image has no folders."""

import os
import zipfile

from tests.support.agent import outputs_of, write_files
from tests.support.projects import project

# The YAML host runs this as the project's compiler, in the place of Pulumi's Go host.
MAIN = """
package main

import (
	"syscall"

	"example.com/greeting"
)

func main() { syscall.Write(1, []byte("outputs: {text: " + greeting.Text + "}")) }
"""
MODULE = {"go.mod": "module example.com/greeting", "a.go": 'package greeting\nconst Text = "hello"'}
AS_ASSIGNED_USER = ("unshare", "--user", "--map-user=1000680000")


def test_go_downloads_a_module_and_builds(start_agent, tmp_path):
    versions = tmp_path / "modules/example.com/greeting/@v"
    write_files(versions, {"v1.0.0.mod": MODULE["go.mod"], "v1.0.0.info": '{"Version": "v1.0.0"}'})
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as module:
        for name, text in MODULE.items():
            module.writestr(f"example.com/greeting@v1.0.0/{name}", text)
    home = tmp_path / "image"
    folders = {"GOPATH": home / "go", "XDG_CACHE_HOME": home / ".cache"}
    folders |= {"XDG_CONFIG_HOME": home / ".config", "HOME": home}
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o555)

    env = dict.fromkeys((name for name in os.environ if name.startswith("GO")), "")
    env |= {name: str(folder) for name, folder in folders.items()}
    env |= {"GOPROXY": f"file://{tmp_path}/modules", "GOSUMDB": "off", "GOTELEMETRY": "off"}
    env |= {"GOFLAGS": "-mod=mod -modcacherw -buildvcs=false", "CGO_ENABLED": "0"}
    files = project(runtime={"name": "yaml", "options": {"compiler": "go run ."}})
    files |= {"main.go": MAIN, "go.mod": "module app\nrequire example.com/greeting v1.0.0"}
    # Root could write anywhere, but not as another user in a namespace of its own.
    agent = start_agent(files, env=env, wrapper=AS_ASSIGNED_USER if os.getuid() == 0 else ())
    assert outputs_of(agent.run()) == {"text": "hello"}
