"""Each format's library, made to give cells of text under a header."""
