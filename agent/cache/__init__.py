"""Keeps what an install downloads on a volume, for the project's later pods."""

FOLDER_VARIABLE, SIZE_VARIABLE = "FLUMI_DOWNLOAD_CACHE", "FLUMI_DOWNLOAD_CACHE_BYTES"
DEFAULT_BYTES = 5 * 2**30
