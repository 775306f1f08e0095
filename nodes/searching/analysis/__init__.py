"""Text analysis: from text to the tokens and fields that the engines index."""
