"""Views of a judged project, shared by the dashboard and the offline report."""
