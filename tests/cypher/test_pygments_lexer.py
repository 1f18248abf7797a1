import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

from pygments.token import Comment, Keyword, Name, Operator, String

from ontoshell.cypher.pygments_lexer import OntoshellLexer

SCRIPT = ":param x => 1\nMATCH (é:Città) /* a\nb */ WHERE é.名前 =~ $pattern RETURN 'it\\'s' // done\n'open\n"


def test_it_reads_what_the_stock_lexer_misreads_and_loses_no_text():
    tokens = list(OntoshellLexer().get_tokens(SCRIPT))
    assert "".join(text for _, text in tokens) == SCRIPT
    assert set(tokens) >= {
        (Name.Builtin, "param"),
        (Keyword, "MATCH"),
        (Name, "é"),
        (Name.Label, "Città"),
        (Comment, "/* a"),
        (Comment, "b */"),
        (Name.Property, "名前"),
        (Operator, "=~"),
        (Name.Variable, "$pattern"),
        (String, "'it\\'s'"),
    }


def test_the_package_registers_it():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    [(name, target)] = project["entry-points"]["pygments.lexers"].items()
    assert EntryPoint(name, target, "pygments.lexers").load().aliases == ("ontoshell",)
