-- Labels, types and keys that a statement computes.

CREATE OR REPLACE FUNCTION ontoshell.checked_name(x jsonb, what text) RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 3 AS $$
BEGIN
    IF x IS NULL OR x IN ('null', '""') THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', format(
            'The name of %s cannot be %s.', what, CASE WHEN x = '""' THEN 'empty' ELSE 'null' END));
    ELSIF x #>> '{}' = E'\x01' THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', E'The name \\u0001 is reserved. Choose another.');
    END IF;
    RETURN ontoshell.as_string(x, 'the name of ' || what);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.label_names(x jsonb) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 5 AS $$
BEGIN
    IF jsonb_typeof(x) IS DISTINCT FROM 'array' THEN
        RETURN ARRAY[ontoshell.checked_name(x, 'a label or type')];
    END IF;
    RETURN ARRAY(SELECT ontoshell.checked_name(name, 'a label or type') FROM jsonb_array_elements(x) AS name);
END $$;

-- `supertypes` maps a relationship type to the list of those that it also matches.
CREATE OR REPLACE FUNCTION ontoshell.own_names(x jsonb, supertypes jsonb) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN ontoshell.string_elements(CASE ontoshell.tag(x)
        WHEN 'node' THEN ontoshell.entity_part(x, 'labels')
        WHEN 'relationship' THEN coalesce(supertypes -> (x ->> 'type'), '[]') || (x -> 'type')
        ELSE ontoshell.mismatch(x, 'a node or a relationship', 'a label test')
    END);
END $$;
