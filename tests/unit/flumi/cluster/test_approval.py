"""No request replaces the withdrawal of an early approval before the status has it."""

import pytest

from controllers.api.annotations import APPROVED_PLAN, REJECTED_PLAN
from flumi.cluster.approval import require_withdrawals_recorded
from flumi.cluster.objects import StoredStack
from flumi.errors import FlumiError


def stored(annotations, *early):
    metadata = {"namespace": "ns", "name": "s", "annotations": annotations}
    return StoredStack({"metadata": metadata, "status": {"earlyApprovals": list(early)}})


@pytest.mark.parametrize("annotations", [{}, {APPROVED_PLAN: "b early", REJECTED_PLAN: "a"}])
def test_a_request_waits_until_the_manager_has_recorded_the_withdrawal(annotations):
    with pytest.raises(FlumiError, match="has yet to record"):
        require_withdrawals_recorded(stored(annotations, {"plan": "a"}))
    require_withdrawals_recorded(stored(annotations, {"plan": "a", "withdrawn": True}))
