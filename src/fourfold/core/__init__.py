"""What every package shares: results, argument checks, streams, roots and linear algebra."""
