from ontoshell.cypher.scripts import Splitter


def split_by_character(text):
    splitter = Splitter()
    return [piece for character in text for piece in splitter.feed(character)] + splitter.finish()
