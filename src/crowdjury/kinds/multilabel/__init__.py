"""Any number of options: a Choices control with choice="multiple"."""
