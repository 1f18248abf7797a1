"""Arguments and exit codes. A front end is imported only once it is chosen."""
