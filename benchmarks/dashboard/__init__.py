"""What the dashboard costs, on simulated projects."""
