"""A program that archives its own folder gets the same archive in every pod."""

import json


def test_a_new_pod_alone_does_not_change_the_archive(stacks):
    outputs = {"folder": {"fn::fileArchive": "."}}
    program = stacks.namespace.create(program={"outputs": outputs})
    name = stacks.create(program, secrets={"password": "hunter2"})

    def pod_and_hash():
        pod = stacks.ready(name)["lastUpdate"]["podUid"]
        state = json.loads((stacks.folder / f"state/.pulumi/stacks/{program}/dev.json").read_text())
        (root,) = state["checkpoint"]["latest"]["resources"]
        return pod, root["outputs"]["folder"]["hash"]

    first_pod, first_hash = pod_and_hash()
    stacks.request(name)
    second_pod, second_hash = pod_and_hash()
    assert second_pod != first_pod
    assert second_hash == first_hash
