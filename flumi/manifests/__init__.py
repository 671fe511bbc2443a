"""Program manifests to projects and back, with no cluster."""
