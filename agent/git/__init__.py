"""Reads git repositories over HTTP and SSH. The manager lists refs, and the agent checks out."""

WITHOUT_SSH_VARIABLE = "FLUMI_COPY_WITHOUT_SSH"
