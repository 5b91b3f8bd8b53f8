"""Lists: their readers, their entries, and the tree that they are packed as."""
