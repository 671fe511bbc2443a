"""The stories of a Stack: its creation, its deletion and the kinds of rename. See agenda.py."""

import os
import time
from functools import partial

from tests.soak.deployment import TAKE_OVER, has_deployed

EVENT_SECONDS = 20


class Stories:
    def __init__(self, stacks, numbers, tally, problems):
        self.renames = (self.rename, self.rename_and_annotate_late, self.create_again)
        self.events_may_be_lost = True
        """A manager that is killed loses the Events that it has not sent yet."""
        self._stacks, self._numbers, self._tally, self._problems = stacks, numbers, tally, problems

    def create(self, deployment):
        yield "its creation", deployment.create

    def delete(self, deployment):
        yield self._deletion(self._stacks.path, deployment.holder)
        yield self._deletion(self._stacks.namespace.programs, deployment.name)

    def rename(self, deployment):
        return self._keeping_resources(deployment, self._rename(deployment, annotated=True))

    def rename_and_annotate_late(self, deployment):
        return self._keeping_resources(deployment, self._rename(deployment, annotated=False))

    def create_again(self, deployment):
        stacks, name = self._stacks, deployment.holder
        steps = [
            (f"an edit of {name}", partial(stacks.edit, name, destroyOnFinalize=False)),
            self._deletion(stacks.path, name),
            self._disappearance(name),
            (f"the creation of {name}", partial(deployment.create_stack, name)),
        ]
        return self._keeping_resources(deployment, steps)

    def _keeping_resources(self, deployment, steps):
        first = deployment.holder
        yield f"a first deployment by {first}", partial(has_deployed, self._stacks, first)
        path = deployment.files / f"{deployment.name}-a"
        if not path.exists():
            self._problems.append(f"{path.name} is missing, although it was deployed")
            return
        with path.open() as file:  # An open file shows its deletion, even if it is made again.
            yield from steps
            left = deployment.locks()
            yield f"{deployment.holder} to be Ready", partial(self._is_ready, deployment, left)
            if not os.fstat(file.fileno()).st_nlink:
                self._problems.append(
                    f"{path.name} was destroyed on its way to {deployment.holder}"
                )

    def _is_ready(self, deployment, locks_of_old_stack):
        """A new leader does not know that a run of a Stack that is gone has died. A person does."""
        for lock in locks_of_old_stack:
            if deployment.is_stopped_by_dead_holder_of(lock):
                lock.unlink()
                self._tally["locks of Stacks that are gone removed, as a condition asked"] += 1
        return deployment.is_ready()

    def _rename(self, deployment, *, annotated):
        stacks, old = self._stacks, deployment.holder
        new = deployment.holder = f"{deployment.name}-as-{next(self._numbers)}"
        annotations = {TAKE_OVER: f"{stacks.namespace.name}/{old}"}
        create = partial(deployment.create_stack, new, annotations if annotated else None)
        metadata = {}
        yield f"the uid of {old}", lambda: metadata.update(stacks.get(old)["metadata"])
        yield f"the creation of {new}", create
        yield self._deletion(stacks.path, old)
        if not annotated:
            yield self._stall(new, "IdentityConflict")
            yield self._stall(old, "DestroyBlocked")
            patch = ("PATCH", f"{stacks.path}/{new}", {"metadata": {"annotations": annotations}})
            yield f"the annotation of {new}", partial(stacks.cluster.call, *patch)
        yield self._disappearance(old)
        yield f"an Event about {old}", partial(self._look_for_event, metadata, time.monotonic())

    def _look_for_event(self, metadata, since):
        name, uid = metadata["name"], metadata["uid"]
        events = self._stacks.namespace.events(name, "DestroySkipped")
        if any(event["involvedObject"]["uid"] == uid for event in events):
            self._tally["Events DestroySkipped seen"] += 1
        elif time.monotonic() < since + EVENT_SECONDS:
            return False
        elif self.events_may_be_lost:
            self._tally["Events DestroySkipped lost during the faults"] += 1
        else:
            self._problems.append(f"Stack {name} went without an Event DestroySkipped")
        return True

    def _deletion(self, collection, name):
        send = partial(self._stacks.cluster.send, "DELETE", f"{collection}/{name}")
        return f"the deletion of {name}", lambda: send()[0] in (200, 202, 404)

    def _disappearance(self, name):
        send = partial(self._stacks.cluster.send, "GET", f"{self._stacks.path}/{name}")
        return f"{name} to go", lambda: send()[0] == 404

    def _stall(self, name, reason):
        def has_stalled():
            conditions = self._stacks.get(name)["status"].get("conditions", ())
            return any((c["type"], c["reason"]) == ("Stalled", reason) for c in conditions)

        return f"{name} to stall with {reason}", has_stalled
