"""The default architecture: in place, with lazy reduction and one wide memory."""
