"""A Kubernetes client and the building blocks of a controller. Nothing here knows of Pulumi."""
