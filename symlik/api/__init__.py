"""The verbs: each resolves its model and calls the packages below it."""
