"""A typed client for the Stacks and Programs in a cluster. It acts with its user's permissions.

Its functions take and return typed values, and print nothing. One that waits tells of its progress
through a `Report` callback. An expected failure is a `FlumiError` or a `KubeError`.
"""
