"""The saved result that pages, the API, downloads and the report all read."""
