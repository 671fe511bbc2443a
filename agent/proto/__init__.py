"""The wire format. `make generate` writes the modules from the .proto files."""
