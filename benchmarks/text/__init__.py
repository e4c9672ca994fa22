"""Texts: word error beside ROVER, how true the claims are, the votes that spending by gain takes, and speed."""
