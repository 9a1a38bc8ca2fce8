"""The context lexicon: whether a mention is about this patient, now."""
