"""One grammar in, one layout out."""
