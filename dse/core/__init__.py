"""What every other package stands on: errors, values, paths, the cache, tools and files."""
