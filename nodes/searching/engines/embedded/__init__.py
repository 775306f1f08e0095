"""The default engine: tantivy and SQLite, in the barrel's own folder."""
