import pytest

from controllers.stack.forges import open_forge
from controllers.stack.forges.github import GitHub
from tests.support.forges import GitHubMock, GitLabMock


@pytest.fixture(params=[GitHubMock, GitLabMock])
def mock(request, cleanup):
    return request.param(cleanup)


@pytest.fixture
async def connect(monkeypatch):
    """Opens a client for a mock. The keywords replace fields of its repository."""
    monkeypatch.setattr(GitHub, "write_interval", 0)
    opened = []

    def connect(mock, token=None, ca_bundle="", **changes):
        token = mock.token if token is None else token
        opened.append(open_forge(mock.repository._replace(**changes), token, ca_bundle))
        return opened[-1]

    yield connect
    for forge in opened:
        await forge.close()


@pytest.fixture
def forge(mock, connect):
    return connect(mock)
