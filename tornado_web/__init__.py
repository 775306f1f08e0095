"""The web page, the JSON routes and the WebSocket. Reaches the cluster only through rmi."""
