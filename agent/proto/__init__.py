"""The agent's gRPC messages and stubs. `make generate` writes these modules from the .proto files.

This module itself imports neither gRPC nor protobuf.
"""

PROTOCOL_VERSION = 4
"""Raise this when the manager starts to rely on something that the last release's agent lacks.

It is part of each workspace pod's fingerprint, so the next run replaces a pod with an older agent.
"""

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 400 * 2**20),
    # Agents run inside the cluster, so calls to them must not go through an egress proxy.
    ("grpc.enable_http_proxy", 0),
]
"""The options that every client's channel needs."""
