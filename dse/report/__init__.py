"""The notebook suite: what its cells display, how it is executed, and the site it becomes."""
