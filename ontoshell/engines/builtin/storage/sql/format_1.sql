-- The catalogue of storage format 1, which is released and never changes. A new database runs format_2.sql next.

CREATE TABLE ontoshell.format (
    version integer PRIMARY KEY,  -- A database that publishes its tables can update none without a key.
    helpers_release integer[] NOT NULL DEFAULT '{}',  -- of the ontoshell that last wrote the functions
    helpers_digest text NOT NULL DEFAULT ''
);

CREATE TABLE ontoshell.graph (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE
);

-- Ids are never reused and rows never change, so a graph's set of ids tells whether its catalogue did.
CREATE SEQUENCE ontoshell.catalogue_id AS integer;

CREATE TABLE ontoshell.label (
    id integer PRIMARY KEY,
    graph integer NOT NULL REFERENCES ontoshell.graph ON DELETE CASCADE,
    is_type boolean NOT NULL,
    name text NOT NULL,
    relation text NOT NULL
);
CREATE INDEX ON ontoshell.label (graph);

CREATE TABLE ontoshell.index (
    id integer PRIMARY KEY DEFAULT nextval('ontoshell.catalogue_id'),
    graph integer NOT NULL REFERENCES ontoshell.graph ON DELETE CASCADE,
    name text NOT NULL,
    label text NOT NULL,
    properties text[] NOT NULL,
    on_relationships boolean NOT NULL,
    is_unique boolean NOT NULL,
    is_required boolean NOT NULL,
    UNIQUE (graph, name)
);
