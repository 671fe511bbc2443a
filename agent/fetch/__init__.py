"""Downloads a Flux artifact, verifies it and unpacks it into a folder."""
