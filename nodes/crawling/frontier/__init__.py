"""The frontier: which URL to fetch next, and what each answer changes. It runs in the gateway and in site tools."""
