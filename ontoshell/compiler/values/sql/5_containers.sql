-- Lists, maps, nodes, relationships and paths.

CREATE OR REPLACE FUNCTION ontoshell.node(id bigint, labels text[], properties jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE WHEN id IS NOT NULL THEN
    jsonb_build_object(E'\x01', 'node', 'id', id, 'labels', labels, 'properties', properties) END;

CREATE OR REPLACE FUNCTION ontoshell.relationship(id bigint, type text, src bigint, dst bigint, properties jsonb)
RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE WHEN id IS NOT NULL THEN jsonb_build_object(
    E'\x01', 'relationship', 'id', id, 'type', type, 'start', src, 'end', dst, 'properties', properties) END;

CREATE OR REPLACE FUNCTION ontoshell.path(nodes jsonb, relationships jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    -- A part is missing if another session deleted it between two steps of a write.
    RETURN CASE WHEN NOT (nodes @> 'null' OR relationships @> 'null')
                 AND jsonb_array_length(nodes) = jsonb_array_length(relationships) + 1
                THEN jsonb_build_object(E'\x01', 'path', 'nodes', nodes, 'relationships', relationships) END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.refuse_deleted(x jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN ontoshell.fail('DeletedEntityAccess', format(
        'The %s with id %s has been deleted, so it cannot be read.', ontoshell.tag(x), x -> 'id'));
END $$;

-- The labels or the properties of a node or relationship.
CREATE OR REPLACE FUNCTION ontoshell.entity_part(x jsonb, part text) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN x ? 'deleted' THEN ontoshell.refuse_deleted(x) ELSE x -> part END;

CREATE OR REPLACE FUNCTION ontoshell.entity_id(x jsonb, what text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (CASE WHEN ontoshell.tag(x) IN ('node', 'relationship') THEN x -> 'id'
    ELSE ontoshell.mismatch(x, 'a node or a relationship', what) END)::bigint;

CREATE OR REPLACE FUNCTION ontoshell.has_label(x jsonb, name text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE ontoshell.tag(x)
    WHEN 'node' THEN ontoshell.entity_part(x, 'labels')
    WHEN 'relationship' THEN x -> 'type'
    ELSE ontoshell.mismatch(x, 'a node or a relationship', 'a label test')
END ? name;

CREATE OR REPLACE FUNCTION ontoshell.properties(x jsonb, what text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    RETURN CASE
        WHEN ontoshell.type_of(x) = 'map' THEN x
        WHEN ontoshell.tag(x) IN ('node', 'relationship') THEN ontoshell.entity_part(x, 'properties')
        ELSE ontoshell.mismatch(x, 'a map, a node or a relationship', what)
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.keys(map jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN jsonb_path_query_array(map, 'strict $.keyvalue().key');

CREATE OR REPLACE FUNCTION ontoshell.member_of_other(x jsonb, key text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2 AS $$
BEGIN
    RETURN CASE
        WHEN ontoshell.tag(x) IN ('node', 'relationship') THEN ontoshell.entity_part(x, 'properties') -> key
        WHEN ontoshell.tag(x) IS NOT NULL AND x ? 'at' THEN ontoshell.temporal_part(x, key)
        WHEN ontoshell.tag(x) = 'point' THEN ontoshell.point_part(x, key)
        ELSE ontoshell.mismatch(x, 'a map, a node, a relationship, a point or a temporal value', 'reading .' || key)
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.member(x jsonb, key text) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(x) = 'object' AND NOT x ? E'\x01' THEN nullif(x -> key, 'null')
            ELSE ontoshell.member_of_other(x, key) END;

CREATE OR REPLACE FUNCTION ontoshell.element(list jsonb, i bigint) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(list -> CASE WHEN i BETWEEN -2147483647 AND 2147483647 THEN i::int END, 'null');

CREATE OR REPLACE FUNCTION ontoshell.id_at(ids bigint[], i bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ids[CASE WHEN i BETWEEN 0 AND 2147483646 THEN i + 1
                WHEN i BETWEEN -2147483647 AND -1 THEN cardinality(ids) + i + 1 END];

CREATE OR REPLACE FUNCTION ontoshell.subscript(x jsonb, i jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN CASE
        WHEN jsonb_typeof(x) = 'array' THEN ontoshell.element(x, ontoshell.as_integer(i, 'a list index'))
        WHEN jsonb_typeof(x) <> 'object' THEN ontoshell.mismatch(x, 'a list or a map', '[]')
        WHEN jsonb_typeof(i) = 'string' THEN ontoshell.member(x, i #>> '{}')
        ELSE ontoshell.fail('MapElementAccessByNonString', format(
            'Type mismatch: a key must be a string, but got %s.', ontoshell.type_phrase(i)))
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.slice(list jsonb, low bigint, high bigint) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    size int := jsonb_array_length(list);
BEGIN
    low := greatest(CASE WHEN low < 0 THEN low + size ELSE low END, 0);
    high := least(CASE WHEN high < 0 THEN high + size ELSE high END, size);
    IF low >= high THEN RETURN '[]'; END IF;
    RETURN jsonb_path_query_array(
        list, 'strict $[$low to $high - 1]', jsonb_build_object('low', low, 'high', high));
END $$;

-- The planner knows the length of an array, but not of a jsonb list.
CREATE OR REPLACE FUNCTION ontoshell.to_array(list jsonb) RETURNS jsonb[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 20 RETURN ARRAY(SELECT jsonb_array_elements(list));

CREATE OR REPLACE FUNCTION ontoshell.unwound(x jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN jsonb_typeof(x) = 'array' THEN x ELSE '[]' || x END;

-- The message depends on `step`, or the planner would raise it while it estimates the rows of any range.
CREATE OR REPLACE FUNCTION ontoshell.range_step(step bigint) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE
    WHEN step = 0 THEN ontoshell.fail_when_run(
        'NumberOutOfRange', 'The step of range() cannot be zero.' || left(step::text, 0))
    ELSE step
END;

-- STABLE, so that planning never builds the list.
CREATE OR REPLACE FUNCTION ontoshell.range(first bigint, last bigint, step bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 20 AS $$
BEGIN
    IF (last::numeric - first) / step > 10000000 THEN
        PERFORM ontoshell.fail('NumberOutOfRange',
            'range() cannot build a list of over 10,000,000 numbers. UNWIND range(…) has no such limit.');
    END IF;
    RETURN to_jsonb(ARRAY(SELECT generate_series(first, last, step)));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.size(x jsonb, what text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    RETURN CASE
        WHEN jsonb_typeof(x) = 'array' THEN jsonb_array_length(x)
        WHEN jsonb_typeof(x) = 'string' THEN length(x #>> '{}')
        ELSE ontoshell.mismatch(x, 'a string or a list', what)::int
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.is_empty(x jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN ontoshell.type_of(x) IN ('string', 'list', 'map') THEN x
    ELSE ontoshell.mismatch(x, 'a string, a list or a map', 'isEmpty()') END IN ('""', '[]', '{}');

CREATE OR REPLACE FUNCTION ontoshell.reversed(x jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
BEGIN
    IF jsonb_typeof(x) = 'string' THEN RETURN to_jsonb(reverse(x #>> '{}')); END IF;
    IF jsonb_typeof(x) <> 'array' THEN RETURN ontoshell.mismatch(x, 'a string or a list', 'reverse()'); END IF;
    RETURN to_jsonb(ARRAY(SELECT v FROM jsonb_array_elements(x) WITH ORDINALITY AS e(v, n) ORDER BY n DESC));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.concatenate(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    IF jsonb_typeof(a) = 'array' THEN RETURN a || ontoshell.as_list(b, '||'); END IF;
    RETURN to_jsonb(ontoshell.as_string(a, '||') || ontoshell.as_string(b, '||'));
END $$;

-- A type as Neo4j's valueType() words it.
CREATE OR REPLACE FUNCTION ontoshell.value_type(x jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 10 AS $$
DECLARE
    kinds CONSTANT text[] := '{boolean,string,integer,float,date,localtime,time,localdatetime,datetime,duration,
                               point,node,relationship,map,list,path}';
    names CONSTANT text[] := '{BOOLEAN,STRING,INTEGER,FLOAT,DATE,LOCAL TIME,ZONED TIME,LOCAL DATETIME,
                               ZONED DATETIME,DURATION,POINT,NODE,RELATIONSHIP,MAP,LIST,PATH}';
    inner_types text;
BEGIN
    IF x IS NULL OR x = 'null' THEN RETURN 'NULL'; END IF;
    IF jsonb_typeof(x) <> 'array' THEN
        RETURN names[array_position(kinds, ontoshell.type_of(x))] || ' NOT NULL';
    END IF;
    SELECT string_agg(CASE WHEN x @> 'null' THEN left(name, -9) ELSE name END, ' | ' ORDER BY rank, name COLLATE "C")
    INTO inner_types
    FROM (SELECT DISTINCT ontoshell.value_type(v), array_position(kinds, ontoshell.type_of(v))
          FROM jsonb_array_elements(x) AS v WHERE v <> 'null') AS types(name, rank);
    RETURN format('LIST<%s> NOT NULL', coalesce(inner_types, CASE WHEN x = '[]' THEN 'NOTHING' ELSE 'NULL' END));
END $$;

-- `wanted` lists the names of types, and for each type of list, what is wanted of its elements.
CREATE OR REPLACE FUNCTION ontoshell.has_type(x jsonb, wanted jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 5 AS $$
DECLARE
    kind CONSTANT text := coalesce(ontoshell.type_of(x), 'null');
BEGIN
    IF wanted ? kind OR (wanted ? 'any' AND kind <> 'null') THEN RETURN true; END IF;
    IF kind <> 'list' THEN RETURN false; END IF;
    RETURN EXISTS (
        SELECT FROM jsonb_array_elements(wanted) AS items WHERE jsonb_typeof(items) = 'array'
            AND NOT EXISTS (SELECT FROM jsonb_array_elements(x) AS v WHERE NOT ontoshell.has_type(v, items)));
END $$;

-- What may be stored as a property.

CREATE OR REPLACE FUNCTION ontoshell.storable_container(x jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2 AS $$
DECLARE
    list jsonb := ontoshell.unwound(x);
BEGIN
    FOR i IN 0 .. jsonb_array_length(list) - 1 LOOP
        IF ontoshell.tag(list -> i) = 'point' THEN PERFORM ontoshell.require_stored_points(); END IF;
        CONTINUE WHEN ontoshell.type_of(list -> i) NOT IN ('null', 'list', 'map', 'node', 'relationship', 'path');
        PERFORM ontoshell.fail('InvalidPropertyType', format(
            'A property cannot hold %s%s. It can hold a boolean, number, string, point or temporal value, or a list of these.',
            CASE WHEN jsonb_typeof(x) = 'array' THEN 'a list that contains ' END, ontoshell.type_phrase(list -> i)));
    END LOOP;
    RETURN x;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.storable(x jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(x) IN ('array', 'object') THEN ontoshell.storable_container(x) ELSE x END;

CREATE OR REPLACE FUNCTION ontoshell.storable_map(map jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    IF map @? 'strict $.* ? (@.type() == "array" || @.type() == "object")' THEN
        PERFORM ontoshell.storable(value) FROM jsonb_each(map);
    END IF;
    RETURN map;
END $$;

-- For a map of storable values, which has no nulls further down.
CREATE OR REPLACE FUNCTION ontoshell.without_nulls(map jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN jsonb_strip_nulls(map);
