"""Grammars: JSGF and the built-in ones, from their text to a graph of words."""
