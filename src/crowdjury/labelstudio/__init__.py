"""What Label Studio says and expects: its API, labeling configs, annotations and predictions."""
