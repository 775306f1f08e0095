"""The web page, the HTTP API and the WebSocket. It holds no state of the cluster's, and reaches it only through rmi."""
