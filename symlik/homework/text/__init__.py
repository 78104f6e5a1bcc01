"""From a script as it was handed in to the claims that it makes."""
