"""One file a way to fill in a column. `imputer.py` is the protocol, and `choice.py` lists them."""
