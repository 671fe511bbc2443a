"""The run that a live Stack asks for, and what that run has to wait for."""
