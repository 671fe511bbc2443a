import pytest

from tests.support.fleet import Fleet
from tests.support.web_view import running_view


@pytest.fixture
def fleet(namespace):
    return Fleet(namespace)


@pytest.fixture(scope="package")
def shared_view(cluster):
    with running_view(env=cluster.sandbox.environment) as view:
        yield view.sign_in()


@pytest.fixture
def start_view(cluster, cleanup):
    def start(*flags, env=cluster.sandbox.environment):
        return cleanup.enter_context(running_view(*flags, env=env)).sign_in()

    return start
