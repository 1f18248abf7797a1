-- What storage format 2 adds to format 1. It runs in one transaction, for a new database and for an upgrade.
-- It must take the same short time however large the graphs are: work on their tables goes in upgrade.py.
-- As in format 1, rows never change and draw their ids from catalogue_id, which `catalogue_state` relies on.

-- It has a row until an upgrade has been through every graph's tables.
CREATE TABLE ontoshell.unfinished_upgrade (version integer PRIMARY KEY);

-- A property whose values in one table have all been of one type. In a label's table it has a column.
CREATE TABLE ontoshell.typed_property (
    id integer PRIMARY KEY,
    graph integer NOT NULL REFERENCES ontoshell.graph ON DELETE CASCADE,
    relation text NOT NULL,
    key text NOT NULL,
    type text NOT NULL
);
CREATE INDEX ON ontoshell.typed_property (graph);

-- What triggers have seen written to a table. Nothing here is unique, so no writer waits for another.
--   misfit      a value of another type; `names` has the typed property's id
--   src, dst    relationships whose ends on that side all had the labels in `names`
--   unlabelled  a node that lost the table's label
CREATE TABLE ontoshell.observation (
    id integer PRIMARY KEY DEFAULT nextval('ontoshell.catalogue_id'),
    graph integer NOT NULL REFERENCES ontoshell.graph ON DELETE CASCADE,
    relation text NOT NULL,
    kind text NOT NULL,
    names text[] NOT NULL
);
CREATE INDEX ON ontoshell.observation (graph, relation);

-- The word before INDEX, and what a type constraint demands, as Cypher spells it.
ALTER TABLE ontoshell.index ADD kind text NOT NULL DEFAULT 'RANGE', ADD value_type text NOT NULL DEFAULT '';
-- A full-text index's further labels, an index's settings, and how it is held if not in B-trees.
ALTER TABLE ontoshell.index ADD more_labels text[] NOT NULL DEFAULT '{}', ADD config jsonb NOT NULL DEFAULT '{}',
    ADD provider text NOT NULL DEFAULT '';
