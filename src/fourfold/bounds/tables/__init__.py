"""The tables that users give, and the bounds that each implies."""
