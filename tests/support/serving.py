"""A Program and a clock for the file server's unit tests."""

import random

from fileserver.programs import Program
from kube.objects import ObjectKey

KEY = ObjectKey("n", "a")


def program(seed, size=10, uid="1"):
    metadata = {**KEY._asdict(), "uid": uid, "generation": 1, "resourceVersion": "1"}
    text = random.Random(seed).randbytes(size).hex()
    return Program.from_object({"metadata": metadata, "program": {"description": text}})


class Clock:
    now = 0.0

    def __call__(self):
        return self.now
