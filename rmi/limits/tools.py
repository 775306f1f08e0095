"""Site tools"""

INPUT_BYTES = 512 * 1024 * 1024
"""The largest list of URLs or scheduler script."""
