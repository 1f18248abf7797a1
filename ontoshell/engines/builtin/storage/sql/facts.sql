-- What keeps a graph's typed properties and end labels true, whoever writes. See facts.py.

-- Changes whenever anything does that compiled SQL rests on. Null if there is no such graph.
CREATE OR REPLACE FUNCTION ontoshell.catalogue_state(graph_name text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 AS $$
DECLARE
    graph_id integer;
    format_version integer;
    digest numeric;
BEGIN
    SELECT g.id, (SELECT version FROM ontoshell.format), (
        SELECT coalesce(sum(hashint4extended(id, 0)), 0) FROM (
            SELECT id FROM ontoshell.label WHERE graph = g.id
            UNION ALL SELECT id FROM ontoshell.index WHERE graph = g.id) AS ids)
    INTO graph_id, format_version, digest FROM ontoshell.graph g WHERE name = graph_name;
    IF format_version > 1 THEN
        SELECT digest + coalesce(sum(hashint4extended(id, 0)), 0) INTO digest FROM (
            SELECT id FROM ontoshell.typed_property WHERE graph = graph_id
            UNION ALL SELECT id FROM ontoshell.observation WHERE graph = graph_id) AS ids;
    END IF;
    RETURN format_version || ' ' || graph_id || ' ' || digest;
END $$;

-- Adds an observation, unless one that promises no more is there already.
CREATE OR REPLACE FUNCTION ontoshell.observe(graph_id integer, table_name text, what text, seen text[])
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM ontoshell.observation
        WHERE graph = graph_id AND relation = table_name AND kind = what AND names <@ seen
    ) THEN
        INSERT INTO ontoshell.observation VALUES (DEFAULT, graph_id, table_name, what, seen);
    END IF;
END $$;

-- The arguments are the ids of the graph and of the typed property.
CREATE OR REPLACE FUNCTION ontoshell.observe_misfit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM ontoshell.observe(TG_ARGV[0]::integer, TG_TABLE_NAME, 'misfit', ARRAY[TG_ARGV[1]]);
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.shared_labels(a text[], b text[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN ARRAY(SELECT label FROM unnest(a) AS label WHERE label = ANY (b));
END $$;

CREATE OR REPLACE AGGREGATE ontoshell.common_labels(text[]) (SFUNC = ontoshell.shared_labels, STYPE = text[]);

-- A query that observes the ends of the relationships in `source`, which are of the type in that table.
CREATE OR REPLACE FUNCTION ontoshell.end_observer(graph_id integer, table_name text, source text) RETURNS text
LANGUAGE sql STABLE RETURN (
    SELECT string_agg(format(
        'SELECT ontoshell.observe(%1$s, %2$L, %3$L, ontoshell.common_labels(labels))
         FROM (SELECT DISTINCT labels FROM ontoshell.g%1$s_node WHERE id IN (SELECT %3$s FROM %4$s)) AS ends
         HAVING count(*) > 0', graph_id, table_name, side, source), ' UNION ALL ')
    FROM unnest(ARRAY['src', 'dst']) AS side);

-- After an INSERT into a type's table. The argument is the graph's id.
CREATE OR REPLACE FUNCTION ontoshell.observe_ends() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    made record;
    labels text[];
BEGIN
    SELECT count(*) AS count, min(src) AS src, min(dst) AS dst INTO made FROM (TABLE new_relationships LIMIT 2) AS few;
    IF made.count > 1 THEN
        EXECUTE ontoshell.end_observer(TG_ARGV[0]::integer, TG_TABLE_NAME, 'new_relationships');
    ELSIF made.count = 1 THEN  -- Dynamic SQL is planned each time, so a small write gets the simplest.
        EXECUTE format('SELECT labels FROM ontoshell.g%s_node WHERE id = $1', TG_ARGV[0]) INTO labels USING made.src;
        PERFORM ontoshell.observe(TG_ARGV[0]::integer, TG_TABLE_NAME, 'src', coalesce(labels, '{}'));
        EXECUTE format('SELECT labels FROM ontoshell.g%s_node WHERE id = $1', TG_ARGV[0]) INTO labels USING made.dst;
        PERFORM ontoshell.observe(TG_ARGV[0]::integer, TG_TABLE_NAME, 'dst', coalesce(labels, '{}'));
    END IF;
    RETURN NULL;
END $$;
