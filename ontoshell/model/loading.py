"""What the user has said about how data is loaded, beyond the folders that it may come from."""

from ontoshell.model.frozen import frozen


@frozen
class LoadOptions:
    hosts: tuple[str, ...] = ()  # LOAD CSV may read web addresses on these: `name` or `name:port`
    backslash_quotes: bool = False  # in a quoted CSV field, \" is a quote and \\ a backslash
    commit_batches: bool = False  # IN TRANSACTIONS commits each batch, also without ON ERROR
