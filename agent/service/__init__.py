"""Serves the agent's operations over gRPC."""
