"""Labels, classes and groups, and the sample sheets that supply them."""
