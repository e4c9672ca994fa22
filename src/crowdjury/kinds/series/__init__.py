"""Stretches and instants of a time series, each with a label: TimeSeriesLabels."""
