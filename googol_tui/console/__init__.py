"""The Textual console. Reaches the cluster only through rmi."""
