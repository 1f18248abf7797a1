-- apoc.map, apoc.convert, and JSON.

-- As Java's toString() writes it, which APOC's keys, messages and hashes rest on.
CREATE OR REPLACE FUNCTION ontoshell.java_text(x jsonb) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    RETURN CASE coalesce(ontoshell.type_of(x), 'null')
        WHEN 'null' THEN 'null'
        WHEN 'list' THEN '[' || array_to_string(
            ARRAY(SELECT ontoshell.java_text(v) FROM jsonb_array_elements(x) AS v), ', ') || ']'
        ELSE coalesce(x ->> 'text' || left(ontoshell.tag(x), 0), ontoshell.text_of(x),
                      ontoshell.mismatch(x, 'a value that has a text', 'an APOC function')::text)
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.map_key(x jsonb) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    IF x IS NULL OR x = 'null' OR x #>> '{}' = E'\x01' THEN
        PERFORM ontoshell.checked_name(x, 'a key');
    END IF;
    RETURN ontoshell.java_text(x);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_frequenciesasmap(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN (
    SELECT coalesce(jsonb_object_agg(key, count), '{}')
    FROM (SELECT ontoshell.map_key(v), count(*) FROM jsonb_array_elements(list) AS v GROUP BY 1) AS keys(key, count));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_frompairs(pairs jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN (
    SELECT coalesce(jsonb_object_agg(ontoshell.map_key(pair -> 0), pair -> 1 ORDER BY n), '{}')
    FROM jsonb_array_elements(pairs) WITH ORDINALITY AS e(pair, n)
    WHERE ontoshell.as_list(pair, 'a pair of a key and a value') <> '[]');

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_fromlists(keys jsonb, list jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    IF (jsonb_array_length(keys) = jsonb_array_length(list)) IS NOT TRUE THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', 'The keys and the values must be two lists of one length.');
    END IF;
    RETURN ontoshell.apoc_map_frompairs(ontoshell.apoc_coll_zip(keys, list));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_fromvalues(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_map_frompairs(ontoshell.apoc_coll_partition(list, 2));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_merge(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN coalesce(a, '{}') || coalesce(b, '{}');

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_mergelist(maps jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN (
    SELECT coalesce(jsonb_object_agg(key, value ORDER BY n), '{}')
    FROM jsonb_array_elements(maps) WITH ORDINALITY AS e(map, n),
        jsonb_each(ontoshell.properties(nullif(map, 'null'), 'apoc.map.mergeList()')));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_setkey(map jsonb, key text, x jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.apoc_map_merge(map, jsonb_build_object(ontoshell.map_key(to_jsonb(key)), x));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_setentry(map jsonb, key text, x jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_map_setkey(map, key, x);

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_setpairs(map jsonb, pairs jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_map_merge(map, ontoshell.apoc_map_frompairs(pairs));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_setlists(map jsonb, keys jsonb, list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.apoc_map_merge(map, ontoshell.apoc_map_fromlists(keys, list));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_setvalues(map jsonb, list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_map_merge(map, ontoshell.apoc_map_fromvalues(list));

-- At every depth. An inner map or list that this leaves empty goes too.
CREATE OR REPLACE FUNCTION ontoshell.without_keys(x jsonb, keys text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
BEGIN
    RETURN CASE ontoshell.type_of(x)
        WHEN 'map' THEN (
            SELECT jsonb_object_agg(key, kept) FROM jsonb_each(x - keys), ontoshell.without_keys(value, keys) AS kept
            WHERE kept IS NOT NULL)
        WHEN 'list' THEN (
            SELECT jsonb_agg(kept) FROM jsonb_array_elements(x) AS v, ontoshell.without_keys(v, keys) AS kept
            WHERE kept IS NOT NULL)
        ELSE x
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_removekeys(map jsonb, keys jsonb, config jsonb) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN CASE WHEN config -> 'recursive' = 'true' THEN coalesce(ontoshell.without_keys(map, ontoshell.string_elements(keys)), '{}')
    ELSE map - ontoshell.string_elements(keys) END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_removekey(map jsonb, key text, config jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.apoc_map_removekeys(map, jsonb_build_array(key), config);

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_clean(map jsonb, keys jsonb, unwanted jsonb) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN (
    SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(map - ontoshell.string_elements(keys))
    WHERE value <> 'null' AND value <> ALL (ontoshell.to_array(unwanted)));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_flatten(map jsonb, delimiter text) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN (
    WITH RECURSIVE entries(key, value) AS (
        SELECT * FROM jsonb_each(map)
        UNION ALL
        SELECT entries.key || delimiter || below.key, below.value
        FROM entries, jsonb_each(CASE WHEN ontoshell.type_of(entries.value) = 'map' THEN entries.value END) AS below)
    SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM entries WHERE ontoshell.type_of(value) <> 'map');

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_get(map jsonb, key text, otherwise jsonb, fail boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    IF map ? key THEN RETURN nullif(map -> key, 'null'); END IF;
    IF fail AND otherwise IS NULL THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', format('The map has no key %L, and no default was given.', key));
    END IF;
    RETURN otherwise;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_mget(map jsonb, keys jsonb, defaults jsonb, fail boolean) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN map IS NOT NULL AND keys IS NOT NULL THEN to_jsonb(ARRAY(
    SELECT ontoshell.apoc_map_get(map, ontoshell.map_key(key), ontoshell.element(defaults, n - 1), fail)
    FROM jsonb_array_elements(keys) WITH ORDINALITY AS e(key, n))) END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_submap(map jsonb, keys jsonb, defaults jsonb, fail boolean)
RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN map IS NOT NULL AND keys IS NOT NULL
    THEN ontoshell.apoc_map_fromlists(keys, ontoshell.apoc_map_mget(map, keys, defaults, fail)) END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_values(map jsonb, keys jsonb, nulls boolean) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_jsonb(ARRAY(SELECT map -> key FROM jsonb_array_elements_text(keys) AS key WHERE nulls OR map ? key));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_sortedproperties(map jsonb, any_case boolean) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN to_jsonb(ARRAY(
    SELECT jsonb_build_array(key, value) FROM jsonb_each(map)
    ORDER BY CASE WHEN any_case THEN ontoshell.change_case(key, false) END COLLATE "C", key COLLATE "C"));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_groupbymulti(list jsonb, key text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN (
    SELECT coalesce(jsonb_object_agg(name, members), '{}') FROM (
        SELECT ontoshell.map_key(x), jsonb_agg(v ORDER BY n)
        FROM jsonb_array_elements(list) WITH ORDINALITY AS e(v, n), ontoshell.member(nullif(v, 'null'), key) AS x
        WHERE x IS NOT NULL GROUP BY 1) AS groups(name, members));

CREATE OR REPLACE FUNCTION ontoshell.apoc_map_groupby(list jsonb, key text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN (
    SELECT coalesce(jsonb_object_agg(name, members -> -1), '{}')
    FROM jsonb_each(ontoshell.apoc_map_groupbymulti(list, key)) AS groups(name, members));

-- Conversions

CREATE OR REPLACE FUNCTION ontoshell.apoc_convert_tomap(x jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN ontoshell.type_of(x) IN ('map', 'node', 'relationship') THEN ontoshell.properties(x, '') END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_any_property(x jsonb, key text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN nullif(ontoshell.apoc_convert_tomap(x) -> key, 'null');

CREATE OR REPLACE FUNCTION ontoshell.apoc_any_properties(x jsonb, keys jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_convert_tomap(x) - ARRAY(
    SELECT key FROM jsonb_object_keys(ontoshell.apoc_convert_tomap(x)) AS key WHERE NOT keys ? key);

CREATE OR REPLACE FUNCTION ontoshell.apoc_convert_tolist(x jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE WHEN ontoshell.tag(x) = 'path'
    THEN ontoshell.apoc_coll_flatten(ontoshell.apoc_coll_zip(x -> 'nodes', x -> 'relationships'), false) - -1
    ELSE ontoshell.as_list(x, 'apoc.convert.toList()') END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_convert_toset(x jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.distinct_list(ontoshell.apoc_convert_tolist(x));

-- APOC's name for a type, with nothing about a list's items.
CREATE OR REPLACE FUNCTION ontoshell.apoc_type_name(x jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE coalesce(ontoshell.type_of(x), 'null')
    WHEN 'datetime' THEN 'DATE_TIME' WHEN 'localdatetime' THEN 'LOCAL_DATE_TIME' WHEN 'localtime' THEN 'LOCAL_TIME'
    ELSE upper(coalesce(ontoshell.type_of(x), 'null') COLLATE "C")
END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_meta_cypher_type(x jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE WHEN jsonb_typeof(x) = 'array' THEN (
    SELECT 'LIST OF ' || CASE count(DISTINCT name) WHEN 1 THEN min(name) ELSE 'ANY' END
    FROM jsonb_array_elements(x) AS v, ontoshell.apoc_type_name(v) AS name)
    ELSE ontoshell.apoc_type_name(x) END;

-- JSON

-- Keys are sorted, with or without regard to case.
CREATE OR REPLACE FUNCTION ontoshell.json_text(x jsonb, any_case boolean) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    CASE coalesce(ontoshell.type_of(x), 'null')
    WHEN 'null', 'boolean', 'integer', 'string' THEN RETURN coalesce(x::text, 'null');
    WHEN 'float' THEN
        RETURN CASE WHEN abs(ontoshell.to_float(x)) < 'Infinity' THEN ontoshell.text_of(x) ELSE '"' || ontoshell.text_of(x) || '"' END;
    WHEN 'list' THEN
        RETURN '[' || array_to_string(
            ARRAY(SELECT ontoshell.json_text(v, any_case) FROM jsonb_array_elements(x) AS v), ',') || ']';
    WHEN 'map' THEN
        RETURN '{' || array_to_string(ARRAY(
            SELECT (entry -> 0)::text || ':' || ontoshell.json_text(entry -> 1, any_case)
            FROM jsonb_array_elements(ontoshell.apoc_map_sortedproperties(x, any_case)) AS entry), ',') || '}';
    WHEN 'node' THEN
        RETURN concat('{"id":"', x ->> 'id', '","type":"node"',
            ',"labels":' || nullif(ontoshell.json_text(ontoshell.entity_part(x, 'labels'), any_case), '[]'),
            ',"properties":' || nullif(ontoshell.json_text(x -> 'properties', any_case), '{}'), '}');
    WHEN 'relationship', 'path', 'point' THEN
        RETURN ontoshell.fail('InvalidArgumentValue', format(
            'Writing %s as JSON is not supported. Make a map of its parts first.', ontoshell.type_phrase(x)));
    ELSE RETURN (x -> 'text')::text;
    END CASE;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_convert_tojson(x jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.json_text(x, false);

CREATE OR REPLACE FUNCTION ontoshell.apoc_convert_tosortedjsonmap(x jsonb, any_case boolean) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.json_text(ontoshell.properties(x, 'apoc.convert.toSortedJsonMap()'), any_case);

-- A cast would take 1e3 for an integer, keep more digits than a float has, and let a map pass for a node.
CREATE OR REPLACE FUNCTION ontoshell.from_json(x json) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
BEGIN
    IF x::text COLLATE "C" !~ E'[0-9][eE]|[0-9.]{16}|-0|\\\\u0001' THEN RETURN x::jsonb; END IF;
    CASE json_typeof(x)
    WHEN 'object' THEN
        RETURN (SELECT jsonb_object_agg(ontoshell.map_key(to_jsonb(key)), ontoshell.from_json(value)) FROM json_each(x));
    WHEN 'array' THEN RETURN (SELECT jsonb_agg(ontoshell.from_json(v)) FROM json_array_elements(x) AS v);
    WHEN 'number' THEN
        RETURN CASE WHEN x::text ~ '[.eE]' THEN ontoshell.from_float(x::text::float8) ELSE to_jsonb(x::text::bigint) END;
    ELSE RETURN x::jsonb;
    END CASE;
END $$;

-- The part of JSONPath that means the same in SQL: keys, positions and *. A path with * gives a list.
CREATE OR REPLACE FUNCTION ontoshell.at_json_path(x jsonb, path text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    step CONSTANT text := $re$\.([^].[*?()'"\\[:space:]]+)|\['([^'\\]*)'\]|\[([0-9]{1,9})\]|(\.\*|\[\*\])$re$;
    steps CONSTANT text := regexp_replace(regexp_replace(path, '^(?=[^$.[])', '.'), '^[$]', '');
    found jsonb[] := ARRAY[x];
    part text[];
    several boolean := false;
BEGIN
    IF path LIKE '.%' OR steps !~ ('^(?:' || step || ')*$') THEN  -- APOC reads .a as $..a
        PERFORM ontoshell.fail('InvalidArgumentValue', format(
            'The JSON path %L is not supported. A path can have keys, positions and *, as in $.a[*].b[0].', path));
    END IF;
    FOR part IN SELECT regexp_matches(steps, step, 'g') LOOP
        several := several OR part[4] IS NOT NULL;
        found := CASE WHEN part[4] IS NULL
            THEN ARRAY(SELECT CASE WHEN part[3] IS NULL THEN v -> coalesce(part[1], part[2])
                                   WHEN jsonb_typeof(v) = 'array' THEN v -> part[3]::int END FROM unnest(found) AS v)
            ELSE ARRAY(SELECT jsonb_path_query(
                v, CASE jsonb_typeof(v) WHEN 'array' THEN 'strict $[*]' ELSE 'strict $.*' END::jsonpath, '{}', true)
                FROM unnest(found) AS v) END;
    END LOOP;
    RETURN CASE WHEN several THEN to_jsonb(found) ELSE nullif(found[1], 'null') END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_json_path(x text, path text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.at_json_path(ontoshell.from_json(nullif(x, '')::json), coalesce(path, ''));

CREATE OR REPLACE FUNCTION ontoshell.apoc_convert_fromjsonmap(x text, path text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.as_type(ontoshell.apoc_json_path(x, path), 'map', 'apoc.convert.fromJsonMap()');

CREATE OR REPLACE FUNCTION ontoshell.apoc_convert_fromjsonlist(x text, path text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.as_type(ontoshell.apoc_json_path(x, path), 'list', 'apoc.convert.fromJsonList()');

CREATE OR REPLACE FUNCTION ontoshell.apoc_convert_getjsonproperty(node jsonb, key text, path text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.apoc_json_path(ontoshell.as_string(ontoshell.member(node, key), 'reading JSON'), path);

CREATE OR REPLACE FUNCTION ontoshell.apoc_convert_getjsonpropertymap(node jsonb, key text, path text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.as_type(ontoshell.apoc_convert_getjsonproperty(node, key, path), 'map', 'apoc.convert.getJsonPropertyMap()');

-- The rows of apoc.load.json: a map, each of a list of maps, or else the value as `result`.
CREATE OR REPLACE FUNCTION ontoshell.json_rows(x jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE
    WHEN x IS NULL OR x IN ('null', '[]') THEN '[]'
    WHEN jsonb_typeof(x) = 'object' THEN jsonb_build_array(x)
    WHEN jsonb_typeof(x -> 0) = 'object' THEN x
    ELSE jsonb_build_array(jsonb_build_object('result', x))
END;

-- Of a node, an id or an element id, or of a list of those.
CREATE OR REPLACE FUNCTION ontoshell.node_ids(x jsonb) RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE RETURN ARRAY(
    SELECT CASE WHEN ontoshell.type_of(v) IN ('integer', 'string') THEN ontoshell.convert_to_integer(v, true)
        ELSE (ontoshell.as_type(v, 'node', 'a search') -> 'id')::bigint END
    FROM jsonb_array_elements(ontoshell.unwound(x)) AS v WHERE v <> 'null');
