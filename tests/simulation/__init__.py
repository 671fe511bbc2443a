"""Runs the Stack controller's real rules in a model of the cluster, on a virtual clock.

`history.py` makes what users and faults do from a seed. `world.py` plays it, one step at a time.
`api_server.py`, `node.py` and `manager.py` are the models, and `invariants.py` judges them.
"""
