"""Calls the Go libraries, through the program that `make conformance` builds from drivers/."""

import json
import sys
from pathlib import Path

from tests.support.commands import run

DRIVERS = Path(sys.prefix, "conformance/drivers")


def each(driver, requests):
    """An answer for each: the result, or the error as an exception."""
    assert DRIVERS.exists(), "run `make conformance`"
    lines = run(DRIVERS, driver, input="\n".join(map(json.dumps, requests))).stdout.split("\n")[:-1]
    answers = [json.loads(line) for line in lines]
    assert len(answers) == len(requests)
    return [
        answer["result"] if "result" in answer else OSError(answer["error"]) for answer in answers
    ]


def go(driver, request):
    return each(driver, [request])[0]
