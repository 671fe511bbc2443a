"""Makes a failing history as short as it can be."""

_SHORTER_PAUSES_TRIED = 20
_GIT_FIELDS = ("programRef", "projectRepo", "branch")
"""A spec is valid only with all of these, or with none."""


def shrunk(history, still_fails):
    """Drop moves, fields and steps for as long as the history still fails in the same way."""
    while smaller := next(filter(still_fails, _smaller_than(history)), None):
        history = smaller
    return history


def _smaller_than(history):
    for index, move in enumerate(history.moves):
        before = history.moves[:index]
        after = history.moves[index + 1 :]
        yield history._replace(moves=before + after)
        for simpler in _simpler_than(move):
            yield history._replace(moves=(*before, simpler, *after))


def _simpler_than(move):
    if move.verb != "wait":
        yield move._replace(verb="wait", subject="", detail="")
    for steps in range(move.after_steps)[-_SHORTER_PAUSES_TRIED:]:
        yield move._replace(after_steps=steps)
    if move.verb == "create":
        for field in move.detail:
            dropped = _GIT_FIELDS if field in _GIT_FIELDS else (field,)
            spec = {name: value for name, value in move.detail.items() if name not in dropped}
            yield move._replace(detail=spec)
