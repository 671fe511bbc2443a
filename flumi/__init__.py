"""The command line, the manager process and the sandbox."""
