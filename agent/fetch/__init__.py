"""Downloads, verifies and unpacks a Flux artifact, and puts any source's files into a folder."""
