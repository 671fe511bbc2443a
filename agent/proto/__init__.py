"""The agent's gRPC messages. `make generate` writes these modules from the .proto files."""
