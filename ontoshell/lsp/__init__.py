"""`ontoshell lsp`: a language server, which never runs a statement."""
