"""A new plan says how it differs from the one that was approved."""

from agent.diffs import ResourceChange, ShownValue, ValueChange
from flumi.cluster.plan_comparison import compare_plans


def update(urn, *values):
    return ResourceChange(op="update", urn=urn, values=values or None)


def change(path, old, new):
    return ValueChange(path=path, old=ShownValue(value=old), new=ShownValue(value=new))


def test_it_names_the_steps_and_values_that_differ_and_no_others():
    same = change("same", 1, 2)
    approved = [update("a", same, change("cidr", "x", "y"), change("undone", 1, 2)), update("gone")]
    now = [update("a", same, change("cidr", "x", "z"), change("new", 3, 4)), update("added")]
    void = compare_plans("p1", approved, now, is_whole=True)
    assert (void.added, void.dropped) == ((update("added"),), (update("gone"),))
    differences = (change("cidr", "y", "z"), change("undone", 2, 1), change("new", 3, 4))
    assert void.changed == (update("a", *differences),)


def test_a_text_shows_the_lines_in_which_the_plans_differ():
    approved = ValueChange(path="script", lines=(" a", "-b", "+c", "+d"))
    now = ValueChange(path="script", lines=(" a", "-b", "+c", "+e"))
    (step,) = compare_plans(
        "p1", [update("a", approved)], [update("a", now)], is_whole=True
    ).changed
    assert step.values[0].lines == ("-d", "+e")


def test_a_step_that_one_list_has_no_room_for_is_not_called_new():
    void = compare_plans("p1", [], [update("a")], is_whole=False)
    assert (void.added, void.dropped, void.changed) == ((), (), ())
