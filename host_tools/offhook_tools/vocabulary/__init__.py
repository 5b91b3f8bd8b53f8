"""What a caller may say: lists and grammars, from their source to their packed files."""

from offhook_tools.vocabulary.loading import load_vocabulary, vocabulary_of_texts

__all__ = ["load_vocabulary", "vocabulary_of_texts"]
