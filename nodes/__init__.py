"""The cluster's processes, as thin shells around the plain logic in the sub-packages."""
