"""The localfile provider, with a create that makes its file and then waits at a gate."""

from pathlib import Path

from flumi.sandbox import provider


class HangingFiles(provider.LocalFiles):
    def Create(self, request, context):  # noqa: N802
        created = super().Create(request, context)
        Path(created.id).with_name("gate").read_bytes()
        return created


if __name__ == "__main__":
    provider.serve(HangingFiles())
