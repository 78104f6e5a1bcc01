"""From a formula to fast, stable array arithmetic: graphs, their derivatives, and programs that run them."""
