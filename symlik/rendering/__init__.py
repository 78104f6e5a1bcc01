"""Steps, reports and figures to documents: wording to blocks, then blocks to a format. No algebra."""
