# Makes an overlay's `images` change AGENT_IMAGE too.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
