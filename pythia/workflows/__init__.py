"""What a user does, shared by the pages, the command line and the Python API."""
