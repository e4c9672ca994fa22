"""The web server: the ML backend's routes, the dashboard, the JSON API and the metrics."""
