"""Listening sockets and their addresses, for every server that flumi runs."""
