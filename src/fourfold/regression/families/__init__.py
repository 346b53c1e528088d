"""One file a model family. `family.py` is the protocol, and `table.py` lists those of a formula."""
