"""What no scheme owns: tables, memories, banks, the step scheduler and memory walkers."""
