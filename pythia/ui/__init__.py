"""The web face: the server's guards and the parts that pages share."""
