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
    watches_configs: bool = False


def history_from(seed):
    random, is_connected = Random(seed), seed % 4 == 3
    names = NAMES[: random.choices((1, 2, 3), (2, 5, 2) if is_connected else (12, 7, 1))[0]]
    moves = [("publish", "", "1-works")]
    moves += [("create", name, _new_spec(random, name, names)) for name in names]
    is_watched = seed % 3 == 2
    if is_watched:
        moves[1:] = [(verb, name, spec | _oversight(random)) for verb, name, spec in moves[1:]]
        moves += [("approve the next plan of", name, "") for name in names * random.randint(0, 3)]
    if is_connected:
        moves = [
            (verb, n, _connected(random, n, d) if verb == "create" else d) for verb, n, d in moves
        ]
    first = len(moves)
    # A history favours a few verbs, so that rare faults come together more often.
    verbs = random.choices(_VERBS, _WEIGHTS, k=4)
    verbs += ["publish", *random.choices(_VERBS_OF_OVERSIGHT, k=2)] if is_watched else []
    verbs += ["publish", *random.choices(_VERBS_OF_CONNECTION, k=4)] if is_connected else []
    for number in range(random.randint(2, 7)):
        verb, name = random.choice(verbs), random.choice(names)
        moves.append((verb, *_particulars(random, verb, name, names, number)))
    pauses = [0] * first + [int(random.random() ** 2 * 45 * len(names)) for _ in moves[first:]]
    moves = (Move(p, random.getrandbits(30), *move) for p, move in zip(pauses, moves, strict=True))
    return History(seed, random.choice((1, 2, 3, 3)), tuple(moves), is_connected)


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
    ("kill the manager and orphan", 2),
    ("delete the source", 1),
    ("delete the CRD", 0.5),
    ("fail the next run", 3),
    ("fail the next pod", 1),
    ("fail the next load", 3),
    ("fail the next load and lose its report", 1),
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


_VERBS_OF_OVERSIGHT = (
    *("approve the next plan of", "tamper with and check") * 2,
    *("cancel the run of", "hold the workspace of"),
    *("delete the source and hold the workspace of",) * 2,
)


_VERBS_OF_CONNECTION = (
    *("rotate the Secret", "publish a change to other files") * 3,
    *("request a run of", "label or unlabel the Secret", "restart with or without shared sources"),
)
_SHARED = {"apiVersion": "pulumi.com/v1", "kind": "Program", "name": "app", "namespace": "shared"}


def _connected(random, name, spec):
    """Each Stack takes outputs from the one before it, and so all of them may have a change."""
    spec = spec | {"stack": name}
    if random.random() < 0.8:
        spec["writeOutputsToSecret"] = {"name": "outputs"}
    if name != "a":
        outputs = random.choices((["id"], ["token"], ["id", "token"], ["absent"]), (4, 4, 2, 1))[0]
        before = NAMES[NAMES.index(name) - 1]
        spec["configFrom"] = {each: {"stack": before, "output": each} for each in outputs}
    if random.random() < 0.5:
        spec["paths"] = ["!docs"]
    if random.random() < 0.15:
        spec["fluxSource"] = {"sourceRef": _SHARED}
    return spec


def _oversight(random):
    spec = {"approval": random.choice(("Never", "Destructive", "Destructive", "Always"))}
    if random.random() < 0.5:  # People ask for the checks, so that a history can end.
        spec["driftDetection"] = {"interval": "9000h", "correct": random.random() < 0.6}
    return spec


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
            behaviours = ("works", "fails", "hangs", "empty", "incomplete")
            behaviour = random.choices(behaviours, (8, 1, 2, 3, 1))[0]
            return "", f"{number + 2}-{behaviour}"
        case "publish a change to other files":
            return "", number + 2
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
        (" of", " in", " to", " over", " check", " orphan")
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
