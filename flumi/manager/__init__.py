"""The manager process, which runs the file server and the controllers."""
