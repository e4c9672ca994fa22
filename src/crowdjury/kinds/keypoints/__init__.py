"""Points on an image, each with a label: KeyPointLabels, or KeyPoint with Labels."""
