"""The information that conditioning keeps and loses."""
