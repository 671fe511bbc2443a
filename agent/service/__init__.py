"""The agent as a gRPC server."""
