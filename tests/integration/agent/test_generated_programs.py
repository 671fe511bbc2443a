"""For generated programs and edits, a plan lists exactly how its update changes the state."""

import pytest

from tests.support.generated_programs import check_edits, seeds
from tests.support.projects import file_resource, project

pytestmark = pytest.mark.long


@pytest.mark.parametrize("seed", seeds(2))
def test_a_plan_is_the_difference_between_the_states(agent_with, tmp_path, seed):
    agent = agent_with(project())

    def load(files):
        agent_with(files, agent.snapshot())

    check_edits(agent, load, lambda place, text: file_resource(tmp_path / place, text), seed, 4)
