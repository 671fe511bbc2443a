"""Runs the stand-in node: `python -m flumi.sandbox.node CONTROL_PLANE_FOLDER LOGS`."""

from flumi.sandbox.node.node import main
from flumi.sandbox.node.pod import PodRunner

main(PodRunner)
