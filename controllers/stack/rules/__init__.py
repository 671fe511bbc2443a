"""The rules of the Stack controller: `decide` turns an Observation into a Decision.

Everything here is pure. The time and the random values arrive in the Observation, and all I/O is
asked for by an Action in the Decision. So the tests and the simulation can run the rules alone.
"""
