"""Keeps what an install downloads on a volume, for the project's later pods."""

FOLDER_VARIABLE = "FLUMI_DOWNLOAD_CACHE"
SIZE_VARIABLE = "FLUMI_DOWNLOAD_CACHE_BYTES"
DEFAULT_BYTES = 5 * 2**30
