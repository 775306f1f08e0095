"""The web server: pages, the HTTP API and the WebSocket. It reaches the cluster only through rmi."""
