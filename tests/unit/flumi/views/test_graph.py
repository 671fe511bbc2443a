"""`flumi graph` draws every Stack, whatever their prerequisites are."""

from flumi.cluster.objects import StoredStack
from flumi.views.graph import as_dot, as_mermaid, as_tree, nodes_of


def nodes(**needs):
    stacks = [
        {
            "metadata": {"namespace": "ns", "name": name, "generation": 1},
            "spec": {"programRef": {"name": "p"}, "prerequisites": [{"name": n} for n in needed]},
        }
        for name, needed in needs.items()
    ]
    return nodes_of(map(StoredStack, stacks), namespaces=False)


def test_a_diamond_draws_its_last_stack_once():
    assert list(as_tree(nodes(net=[], db=["net"], cache=["net"], app=["db", "cache"]))) == [
        "net (Pending) from Program/p",
        "├── cache (Pending) from Program/p",
        "│   └── app (Pending) from Program/p",
        "└── db (Pending) from Program/p",
        "    └── app (see above)",
    ]


def test_a_cycle_and_a_missing_prerequisite_are_drawn():
    assert list(as_tree(nodes(a=["b"], b=["a"], c=["gone"]))) == [
        "gone (not listed)",
        "└── c (Pending) from Program/p",
        "a (Pending) from Program/p",
        "└── b (Pending) from Program/p",
        "    └── a (see above)",
    ]


def test_a_name_stays_text_in_mermaid_and_in_dot():
    drawn = nodes(z=['"]<b>\n'])
    assert list(as_mermaid(drawn))[1::2] == [
        '  n0["#34;#93;#60;b#62;#92;n (not listed)"]',
        "  n0 --> n1",
    ]
    assert list(as_dot(drawn))[1::2] == [
        r'  n0 [shape=box, label="\"]<b>\\n (not listed)"];',
        "  n0 -> n1;",
    ]


def test_a_stack_stands_below_one_whose_outputs_it_uses():
    spec = {"configFrom": {"network": {"stack": "net", "output": "id"}}}
    reader = {"metadata": {"namespace": "ns", "name": "app", "generation": 1}, "spec": spec}
    drawn = as_tree(nodes_of([StoredStack(reader)], namespaces=False))
    assert list(drawn) == ["net (not listed)", "└── app (Pending)"]
