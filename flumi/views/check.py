"""Puts the steps of an end-to-end check into words."""

from flumi.cluster.check import CheckStep, PassedStep

_WORDS = {
    CheckStep.BACKEND_ANSWERS: "the backend {name} answers",
    CheckStep.OBJECT_IS_READY: "{name} is Ready",
    CheckStep.ARTIFACT_IS_SERVED: "its URL serves the advertised digest",
    CheckStep.BACKEND_HAS_STACK: "the backend has the stack {name}",
    CheckStep.STACK_IS_GONE: "the Stack is deleted, and the backend no longer has it",
    CheckStep.CLEANED_UP: "cleaned up",
}


def passed_line(passed: PassedStep) -> str:
    return f"ok: {_WORDS[passed.step].format(name=passed.name)}"
