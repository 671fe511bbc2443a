"""A Stack whose backend is the mock of Pulumi Cloud."""

import pytest

from tests.support.stacks import literals

pytest_plugins = ["tests.support.pulumi_cloud"]


@pytest.mark.long
def test_a_stack_keeps_to_its_organization_when_the_default_changes(stacks, cloud):
    program = stacks.program()
    cloud.change_default_organization("acme")
    name = stacks.create(program, backend=None, envRefs=literals(cloud.env))
    assert stacks.ready(name)["identity"]["organization"] == "acme"

    cloud.change_default_organization("other")
    namesake = cloud.add_stack(f"other/{program}/dev")
    # Pulumi 3.125 notices the new default only in a new pod. The refused provider must not matter.
    new_pod = literals({"UNUSED": "1"})
    stacks.edit(name, envRefs=new_pod, secretsProvider="passphrase")
    stacks.reason(name, "SettingRefused", "change-secrets-provider passphrase --stack acme/")
    stacks.delete(name)
    stacks.gone(name)
    assert (stacks.content(program), namesake.history) == (None, [])


def test_a_refused_token_stalls_the_stack_at_the_first_attempt(stacks, cloud):
    cloud.token = "another"
    name = stacks.create(stacks.program(), backend=None, envRefs=literals(cloud.env))
    stacks.when(name, lambda obj: "lastUpdate" in obj["status"])
    assert "(failure 1;" in stacks.reason(name, "BackendUnavailable", "refused the access token")
