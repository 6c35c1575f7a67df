"""Content first: learns which groups of a host's URLs give new content, and which lead to it."""
