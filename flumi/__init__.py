"""The command line, process wiring and the sandbox."""
