"""Which Pulumi stack a Stack manages, and whether it may change that stack."""
