"""From completed data sets to an estimate and its interval."""
