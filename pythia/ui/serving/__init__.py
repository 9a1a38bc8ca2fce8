"""Starting the web server, and deciding who and what gets in or out."""
