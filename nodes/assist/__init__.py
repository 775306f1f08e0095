"""Jobs that the gateway runs against outside services: Hacker News and AI answers."""
