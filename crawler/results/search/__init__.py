"""Full-text search of a job's pages: `open_index(folder).search("words")`."""

from crawler.results.search.index import Hit, Hits, SearchIndex, open_index
from crawler.results.search.snippets import Snippet

__all__ = ["Hit", "Hits", "SearchIndex", "Snippet", "open_index"]
