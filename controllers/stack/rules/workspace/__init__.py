"""Gets a workspace ready: a pod, with the project loaded and the Pulumi stack selected."""
