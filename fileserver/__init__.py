"""From Program to Pulumi.yaml to tarball, and the HTTP server that hands it out."""
