"""The sentence embeddings of a partition's pages, which a barrel keeps beside either engine."""
