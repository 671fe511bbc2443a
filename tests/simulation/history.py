"""A history is what users and faults do. It is made from a seed, and shrunk when it fails."""

from random import Random
from typing import NamedTuple

NAMES = ("a", "b", "c")

_USES_OF_THE_SECRET = (
    {"envSecrets": ["cloud"]},
    {"secretsRef": {"token": {"type": "Secret", "secret": {"name": "cloud", "key": "token"}}}},
)


class Move(NamedTuple):
    after_steps: int
    """How many steps the cluster takes before this move."""
    order_seed: int
    """This decides the order of those steps, so that a move keeps them when others are removed."""
    verb: str
    subject: str = ""
    detail: object = ""

    def __str__(self):
        lasts = self.verb == "lag" or self.verb.endswith("every")
        detail = f"for {self.detail} s" if lasts else str(self.detail or "")
        return " ".join(filter(None, (self.verb, self.subject, detail)))


class History(NamedTuple):
    seed: int
    max_workspaces: int
    moves: tuple[Move, ...]


def history_from(seed):
    random = Random(seed)
    names = NAMES[: random.choices((1, 2, 3), (12, 7, 1))[0]]
    moves = [("publish", "", "1-works")]
    moves += [("create", name, _new_spec(random, name, names)) for name in names]
    first = len(moves)
    # A history favours a few verbs, so that rare faults come together more often.
    verbs = random.choices(_VERBS, _WEIGHTS, k=4)
    for number in range(random.randint(2, 7)):
        verb, name = random.choice(verbs), random.choice(names)
        moves.append((verb, *_particulars(random, verb, name, names, number)))
    pauses = [0] * first + [int(random.random() ** 2 * 45 * len(names)) for _ in moves[first:]]
    moves = (Move(p, random.getrandbits(30), *move) for p, move in zip(pauses, moves, strict=True))
    return History(seed, random.choice((1, 2, 3, 3)), tuple(moves))


_VERBS, _WEIGHTS = zip(
    ("edit", 8),
    ("suspend", 2),
    ("request a run of", 2),
    ("delete", 8),
    ("create", 2),
    ("publish", 6),
    ("rotate the Secret and publish", 4),
    ("rename", 4),
    ("hand over to", 2),
    ("destroy anyway", 1),
    ("restore", 3),
    ("deploy from another cluster over", 2),
    ("orphan", 1),
    ("delete the source", 1),
    ("delete the CRD", 0.5),
    ("fail the next run", 3),
    ("fail the next pod", 1),
    ("fail the next load", 3),
    ("lag", 5),
    ("time out every", 3),
    ("forbid every", 2),
    ("lose a reply", 6),
    ("kill the manager", 6),
    ("kill the pod of", 3),
    ("kill Pulumi in", 2),
    ("evict the pod of", 2),
    ("force-delete the pod of", 3),
    strict=True,
)


def _particulars(random, verb, name, names, number):
    match verb:
        case "create":
            return name, _new_spec(random, name, names)
        case "edit":
            return name, _setting(random, name, names)
        case "rename":
            return name, random.choice(("with the annotation", "without the annotation"))
        case "restore":
            return name, random.choice(("with its status", "without its status"))
        case "publish" | "rotate the Secret and publish":
            behaviour = random.choices(("works", "fails", "hangs", "empty"), (8, 1, 2, 3))[0]
            return "", f"{number + 2}-{behaviour}"
        case "lag":
            return random.choice(("stacks", "stacks", "pods", "programs")), random.choice((1, 4, 9))
        case "time out every":
            requests = ("status write", "patch", "pod creation", "pod deletion")
            return random.choice(requests), random.choice((1, 9))
        case "forbid every":
            return random.choice(("patch", "pod creation", "pod deletion")), random.choice((9, 40))
        case "lose a reply":
            to = random.choice(("status write", "call to an agent", "other request"))
            return f"to {to} number", random.randint(1, 3)
    is_about_a_stack = verb in ("suspend", "delete", "orphan", "destroy anyway") or verb.endswith(
        (" of", " in", " to", " over")
    )
    return name if is_about_a_stack else "", ""


def _new_spec(random, name, names):
    spec = {"destroyOnFinalize": random.random() < 0.7}
    if name != "a" and random.random() < 0.3:
        spec["stack"] = "a"
    if random.random() < 0.4:
        spec |= random.choice(_USES_OF_THE_SECRET)
    return spec | (_setting(random, name, names) if random.random() < 0.5 else {})


def _setting(random, name, names):
    other, flag = names[names.index(name) - 1], random.random() < 0.6
    prerequisite = {"name": other if other != name else "absent"}
    fresh = prerequisite | {"requirement": {"succeededWithinDuration": "2s"}}
    field, value = random.choice(
        (
            ("config", {"n": random.randint(1, 2)}),
            ("stack", random.choice(NAMES[:2])),
            ("destroyOnFinalize", flag),
            ("preview", flag),
            ("runProgram", flag),
            ("allowEmpty", flag),
            ("timeout", "10s"),
            ("prerequisites", [random.choice((prerequisite, fresh))] if flag else None),
            ("workspaceReclaimPolicy", "Retain" if flag else "Delete"),
            ("writeOutputsToSecret", {"name": "outputs"} if flag else None),
            ("misspelt", random.choice((True, None))),
        )
    )
    return {field: value}


def shrunk(history, still_fails):
    """Drop moves, fields and steps for as long as the history still fails in the same way."""
    while smaller := next(filter(still_fails, _smaller_than(history)), None):
        history = smaller
    return history


def _smaller_than(history):
    moves = history.moves
    for index, move in enumerate(moves):
        before, after = moves[:index], moves[index + 1 :]
        yield history._replace(moves=before + after)
        variants = [move._replace(after_steps=n) for n in range(move.after_steps)[::-1][:20]]
        if move.verb != "wait":
            variants.insert(0, Move(move.after_steps, move.order_seed, "wait"))
        if move.verb == "create":
            fields = move.detail
            fewer = ({k: v for k, v in fields.items() if k != gone} for gone in fields)
            variants += [move._replace(detail=spec) for spec in fewer]
        for variant in variants:
            yield history._replace(moves=(*before, variant, *after))
