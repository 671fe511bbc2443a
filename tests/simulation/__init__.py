"""Runs the real Stack controller in a model of its surroundings, on a virtual clock.

`history.py` makes what users and faults do from a seed, with a team's moves from `stories.py`.
`world.py` plays it, one step at a time.
`manager.py` runs the controller, and `edges.py` connects it to the models. `invariants.py` lists
what must hold, and where each point is checked.
"""
