"""A local control plane and Pulumi, for the demo, the tests and trying things out."""
