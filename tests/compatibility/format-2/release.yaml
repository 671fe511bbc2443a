# Written by tests/compatibility/capture.py. Do not edit.
commit: fd301c7026646671630bd8d7c2ba4afa2a631266
capturedAt: '2026-12-31T12:31:46Z'
