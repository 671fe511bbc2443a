"""The changes under way that take several steps, such as a rename. Each is called a story.

A story yields its steps as (what it waits for, function). The function is called until it neither
returns False nor fails to reach the API server.
"""

import http.client
import json
from contextlib import suppress

API_SERVER_AWAY = (OSError, http.client.HTTPException, AssertionError, json.JSONDecodeError)


class Agenda:
    """A deployment has at most one story at a time."""

    def __init__(self, tally):
        self._tally = tally
        self._under_way = {}

    def __contains__(self, deployment):
        return deployment in self._under_way

    def add(self, deployment, steps, what):
        self._under_way[deployment] = _Story(deployment.name, steps, what)

    def advance(self):
        for deployment, story in list(self._under_way.items()):
            with suppress(*API_SERVER_AWAY):
                if story.advance():
                    self._tally[story.what] += 1
                    del self._under_way[deployment]

    def unfinished(self):
        return [str(story) for story in self._under_way.values()]


class _Story:
    def __init__(self, name, steps, what):
        self.what = what
        self._name, self._steps = name, steps
        self._step = next(steps)

    def advance(self):
        """Take as many steps as are possible now. Tell whether the story has ended."""
        while self._step and self._step[1]() is not False:
            self._step = next(self._steps, None)
        return self._step is None

    def __str__(self):
        return f"the story of {self._name} still waits for {self._step[0]}"
