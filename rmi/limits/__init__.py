"""Every size, depth, wait and queue that Googol bounds, by area. docs/limits.md is made from these modules."""
