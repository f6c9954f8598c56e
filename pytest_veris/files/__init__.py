"""Files as every layer needs them: the cache, scratch folders, zips and cleaning."""
