# Written by tests/compatibility/capture.py. Do not edit.
commit: ed4070c8211ac3b85b5ee350b56c9bae1671768e
capturedAt: '2026-12-27T11:15:24Z'
