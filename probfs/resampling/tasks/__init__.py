"""What an analysis does for each kind of outcome: one `Task` subclass for each, and their registry."""
