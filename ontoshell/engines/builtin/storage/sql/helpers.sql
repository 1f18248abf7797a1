-- What storage and writes need on the server. A later release may replace these, but must keep each callable.

-- Keeps the labels' tables in step after an UPDATE of a graph's node table. The argument is the graph's id.
-- It looks the labels up itself because another session may have added one while the UPDATE waited.
CREATE OR REPLACE FUNCTION ontoshell.copy_updates() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    label record;
    lost bigint[];
BEGIN
    FOR label IN
        SELECT l.name, l.relation FROM ontoshell.label l
        WHERE l.graph = TG_ARGV[0]::integer AND NOT l.is_type AND l.name = ANY (ARRAY(
            SELECT unnest(labels) FROM old_nodes UNION SELECT unnest(labels) FROM new_nodes))
        ORDER BY l.id
    LOOP
        lost := ARRAY(
            SELECT id FROM old_nodes WHERE label.name = ANY (labels)
            EXCEPT SELECT id FROM new_nodes WHERE label.name = ANY (labels));
        IF cardinality(lost) > 0 THEN
            EXECUTE format('DELETE FROM ontoshell.%I WHERE id IN (SELECT unnest($1))', label.relation)
            USING lost;
            IF to_regclass('ontoshell.observation') IS NOT NULL THEN  -- from format 2
                PERFORM ontoshell.observe(TG_ARGV[0]::integer, label.relation, 'unlabelled', '{}');
            END IF;
        END IF;
        EXECUTE format(
            'INSERT INTO ontoshell.%I SELECT id, labels, props FROM new_nodes WHERE $1 = ANY (labels)
             ON CONFLICT (id) DO UPDATE SET labels = excluded.labels, props = excluded.props', label.relation)
        USING label.name;
    END LOOP;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.copy_deletes() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    label record;
BEGIN
    FOR label IN
        SELECT l.relation FROM ontoshell.label l
        WHERE l.graph = TG_ARGV[0]::integer AND NOT l.is_type
            AND l.name = ANY (ARRAY(SELECT DISTINCT unnest(labels) FROM old_nodes))
        ORDER BY l.id
    LOOP
        EXECUTE format('DELETE FROM ontoshell.%I WHERE id IN (SELECT id FROM old_nodes)', label.relation);
    END LOOP;
    RETURN NULL;
END $$;

-- Deferred, for a row that lacked a required property when it was written: a later clause may have set it.
-- The arguments are the keys.
CREATE OR REPLACE FUNCTION ontoshell.require_properties() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    complete boolean;
BEGIN
    EXECUTE format('SELECT props ?& $2 FROM %s WHERE id = $1', TG_RELID::regclass)
    INTO complete USING NEW.id, TG_ARGV;
    IF NOT complete THEN
        RAISE check_violation USING MESSAGE = 'a required property is missing', CONSTRAINT = TG_NAME;
    END IF;
    RETURN NULL;
END $$;

-- A patch that has the reserved key replaces the map. Any other is merged into it.
CREATE OR REPLACE FUNCTION ontoshell.patched(map jsonb, patch jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN map IS NULL OR patch ? E'\x01' THEN patch ELSE map || patch END;

CREATE OR REPLACE AGGREGATE ontoshell.merged(jsonb) (SFUNC = ontoshell.patched, STYPE = jsonb);

CREATE OR REPLACE FUNCTION ontoshell.id_to_change(value jsonb) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE
    WHEN ontoshell.tag(value) IS NOT NULL AND value ? 'deleted' THEN ontoshell.refuse_deleted(value)::bigint
    ELSE ontoshell.entity_id(value, 'setting a property')
END;

CREATE OR REPLACE FUNCTION ontoshell.ids_to_delete(value jsonb) RETURNS bigint[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF ontoshell.tag(value) IN ('node', 'relationship') THEN
        RETURN ARRAY[(value -> 'id')::bigint];
    ELSIF jsonb_typeof(value) = 'array' THEN
        RETURN ARRAY(
            SELECT unnest(ontoshell.ids_to_delete(nullif(item, 'null'))) FROM jsonb_array_elements(value) item);
    ELSIF ontoshell.tag(value) IS DISTINCT FROM 'path' THEN
        PERFORM ontoshell.mismatch(value, 'a node, a relationship or a path', 'DELETE');
    END IF;
    RETURN ontoshell.ids_to_delete((value -> 'nodes') || (value -> 'relationships'));
END $$;

-- The ids of the nodes and relationships anywhere in a value.
CREATE OR REPLACE FUNCTION ontoshell.entity_ids(value jsonb) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT ARRAY(
        SELECT id::bigint FROM jsonb_path_query(
            value, 'strict $.** ? (@."\u0001" == "node" || @."\u0001" == "relationship").id') AS id)
$$;

-- The value with each node and relationship in it replaced by its entry in `entities`, which is keyed by id.
-- One without an entry is marked as deleted.
CREATE OR REPLACE FUNCTION ontoshell.with_entities(value jsonb, entities jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF jsonb_typeof(value) = 'array' THEN
        RETURN (
            SELECT coalesce(jsonb_agg(ontoshell.with_entities(item, entities) ORDER BY position), '[]')
            FROM jsonb_array_elements(value) WITH ORDINALITY AS items(item, position));
    ELSIF value ->> E'\x01' IN ('node', 'relationship') THEN
        RETURN coalesce(entities -> (value ->> 'id'), value || '{"deleted": true}');
    ELSIF jsonb_typeof(value) = 'object' THEN
        RETURN (
            SELECT coalesce(jsonb_object_agg(key, ontoshell.with_entities(item, entities)), '{}')
            FROM jsonb_each(value) AS entries(key, item));
    END IF;
    RETURN value;
END $$;
