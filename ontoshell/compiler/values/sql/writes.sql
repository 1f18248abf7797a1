-- What updating clauses need. It is installed after the numbered files.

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
