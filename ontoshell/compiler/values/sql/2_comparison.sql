-- Equality, comparison and the order of ORDER BY, for values whose types are not known beforehand.

CREATE OR REPLACE FUNCTION ontoshell.equals(a jsonb, b jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    answer boolean := true;
    key text;
BEGIN
    IF jsonb_typeof(a) = 'null' OR jsonb_typeof(b) = 'null' THEN RETURN NULL; END IF;
    IF jsonb_typeof(a) NOT IN ('array', 'object') THEN RETURN a = b; END IF;
    IF ontoshell.type_of(a) <> ontoshell.type_of(b) THEN RETURN false; END IF;
    CASE ontoshell.type_of(a)
    WHEN 'list' THEN
        IF jsonb_array_length(a) <> jsonb_array_length(b) THEN RETURN false; END IF;
        FOR i IN 0 .. jsonb_array_length(a) - 1 LOOP
            answer := answer AND ontoshell.equals(a -> i, b -> i);
            EXIT WHEN NOT answer;
        END LOOP;
    WHEN 'map' THEN
        FOR key IN SELECT jsonb_object_keys(a || b) LOOP
            answer := answer AND a ? key AND b ? key AND ontoshell.equals(a -> key, b -> key);
            EXIT WHEN NOT answer;
        END LOOP;
    WHEN 'node', 'relationship' THEN answer := a -> 'id' = b -> 'id';
    WHEN 'float' THEN answer := false;
    ELSE answer := a = b;
    END CASE;
    RETURN answer;
END $$;

-- True, or NULL for a value that is not equal to itself, as it holds a null or NaN. For all other values
-- jsonb's equality is Cypher's. The planner takes `definite(x) IS NOT NULL` to keep nearly every row.
CREATE OR REPLACE FUNCTION ontoshell.definite(x jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(x) IN ('number', 'string', 'boolean') THEN true
            ELSE nullif(ontoshell.equals(x, x), false) END;

CREATE OR REPLACE FUNCTION ontoshell.if_definite(x jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN ontoshell.definite(x) THEN x END;

CREATE OR REPLACE FUNCTION ontoshell.is_in(x jsonb, list jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 10 AS $$
DECLARE
    answer boolean := false;
BEGIN
    IF list IS NULL OR jsonb_array_length(list) = 0 THEN RETURN list <> '[]'; END IF;
    IF x IS NULL OR jsonb_typeof(x) NOT IN ('array', 'object') THEN
        RETURN list @> x OR CASE WHEN list @> 'null' THEN NULL ELSE false END;
    END IF;
    FOR i IN 0 .. jsonb_array_length(list) - 1 LOOP
        answer := answer OR ontoshell.equals(x, list -> i);
        EXIT WHEN answer;
    END LOOP;
    RETURN answer;
END $$;

-- A list of just x, if x is in the list. Without an x, the whole list.
CREATE OR REPLACE FUNCTION ontoshell.found_in(x jsonb, list jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    RETURN CASE WHEN x IS NULL THEN list WHEN ontoshell.is_in(x, list) THEN jsonb_build_array(x) END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.server_version() RETURNS int
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN current_setting('server_version_num');
END $$;

-- The list to go through for `x IN (SELECT …)`. PostgreSQL 17 turns that into a join, as x is gone once this is
-- inlined. Older ones run it for each row, and looking into the list is quicker than making rows of it.
-- It would not be inlined if it mentioned a costly `list` twice.
CREATE OR REPLACE FUNCTION ontoshell.candidates(x jsonb, list jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ontoshell.found_in(CASE WHEN ontoshell.server_version() < 170000 THEN x END, list);

-- These three turn a list into the array of what can be equal to something, for `= ANY`, which indexes serve.

CREATE OR REPLACE FUNCTION ontoshell.definite_elements(list jsonb) RETURNS jsonb[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 20
RETURN ARRAY(SELECT x FROM jsonb_array_elements(list) AS x WHERE ontoshell.definite(x));

CREATE OR REPLACE FUNCTION ontoshell.integer_elements(list jsonb) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 20
RETURN ARRAY(SELECT ontoshell.if_whole(x) FROM jsonb_array_elements(list) AS x);

CREATE OR REPLACE FUNCTION ontoshell.string_elements(list jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 20
RETURN ARRAY(SELECT ontoshell.if_string(x) FROM jsonb_array_elements(list) AS x);

-- -1, 0 or 1; 2 if NaN makes every comparison false; NULL if the values can't be compared.
CREATE OR REPLACE FUNCTION ontoshell.compare(a jsonb, b jsonb) RETURNS int
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    answer int;
BEGIN
    IF jsonb_typeof(a) = 'string' AND jsonb_typeof(b) = 'string' THEN
        RETURN sign(bttextcmp((a #>> '{}') COLLATE "C", b #>> '{}'));
    ELSIF jsonb_typeof(a) IN ('number', 'boolean') AND jsonb_typeof(a) = jsonb_typeof(b)
       OR ontoshell.tag(a) = ontoshell.tag(b) AND a ? 'at' AND ontoshell.tag(a) <> 'duration' THEN
        RETURN sign(jsonb_cmp(a, b));
    ELSIF jsonb_typeof(a) = 'array' AND jsonb_typeof(b) = 'array' THEN
        FOR i IN 0 .. least(jsonb_array_length(a), jsonb_array_length(b)) - 1 LOOP
            answer := ontoshell.compare(a -> i, b -> i);
            IF answer IS DISTINCT FROM 0 THEN RETURN answer; END IF;
        END LOOP;
        RETURN sign(jsonb_array_length(a) - jsonb_array_length(b));
    ELSIF ontoshell.type_of(a) IN ('integer', 'float') AND ontoshell.type_of(b) IN ('integer', 'float') THEN
        RETURN 2;
    ELSIF ontoshell.tag(a) IN ('node', 'relationship') AND ontoshell.tag(a) = ontoshell.tag(b) THEN
        RETURN sign(jsonb_cmp(a -> 'id', b -> 'id'));
    END IF;
    RETURN CASE WHEN ontoshell.equals(a, b) THEN 0 END;
END $$;

-- In PostgreSQL NaN is equal to itself and above every number. `a <> a` is false, or NULL for NULL.

CREATE OR REPLACE FUNCTION ontoshell.float_equals(a float8, b float8) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN b = 'NaN' THEN a <> a ELSE a = b END;

CREATE OR REPLACE FUNCTION ontoshell.float_below(a float8, b float8) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN b = 'NaN' THEN a <> a ELSE a < b END;

CREATE OR REPLACE FUNCTION ontoshell.float_at_most(a float8, b float8) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN b = 'NaN' THEN a <> a ELSE a <= b END;

-- Text that sorts under "C" as the number does, and is no prefix of another number's.
CREATE OR REPLACE FUNCTION ontoshell.ordered_digits(x numeric) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    digits text := lpad(length(trunc(abs(x))::text)::text, 3, '0') || trim_scale(abs(x));
BEGIN
    RETURN CASE WHEN x < 0 THEN '-' || translate(digits, '0123456789', '9876543210') || '~'
                ELSE '=' || digits || '!' END;
END $$;

-- The same for any value. The first letter ranks the type.
CREATE OR REPLACE FUNCTION ontoshell.ordered_text(x jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    parts text := '';
BEGIN
    CASE coalesce(ontoshell.tag(x), jsonb_typeof(x))
    WHEN 'object' THEN
        RETURN (SELECT concat('a', ontoshell.ordered_digits(count(*)),
                              string_agg(ontoshell.ordered_text(to_jsonb(key)), '' ORDER BY key COLLATE "C"),
                              string_agg(ontoshell.ordered_text(value), '' ORDER BY key COLLATE "C"))
                FROM jsonb_each(x));
    WHEN 'node' THEN RETURN 'b' || ontoshell.ordered_digits((x -> 'id')::numeric);
    WHEN 'relationship' THEN RETURN 'c' || ontoshell.ordered_digits((x -> 'id')::numeric);
    WHEN 'array' THEN
        FOR i IN 0 .. jsonb_array_length(x) - 1 LOOP
            parts := parts || ontoshell.ordered_text(x -> i);
        END LOOP;
        RETURN 'd' || parts || '!';
    WHEN 'path' THEN
        FOR i IN 0 .. jsonb_array_length(x -> 'nodes') - 1 LOOP
            parts := concat(parts, ontoshell.ordered_text(x -> 'nodes' -> i),
                            ontoshell.ordered_text(x -> 'relationships' -> i));
        END LOOP;
        RETURN 'e' || parts || '!';
    WHEN 'point' THEN RETURN 'ep' || ontoshell.ordered_text((x -> 'srid') || (x -> 'xyz'));
    WHEN 'string' THEN RETURN 's' || replace(x #>> '{}', E'\x01', E'\x01\x02') || E'\x01\x01';
    WHEN 'boolean' THEN RETURN 't' || x::text;
    WHEN 'number' THEN RETURN 'u' || ontoshell.ordered_digits(x::numeric);
    WHEN 'nan' THEN RETURN 'v';
    WHEN 'null' THEN RETURN 'w';
    ELSE
        RETURN concat(
            chr(ascii('e') + array_position(
                '{datetime,localdatetime,date,time,localtime,duration}'::text[], ontoshell.tag(x))),
            ontoshell.ordered_digits((x -> 'at')::numeric), ontoshell.ordered_digits((x -> 'off')::numeric),
            x ->> 'text', '!');
    END CASE;
END $$;

-- ORDER BY sorts by these two, so that numbers and strings, the usual cases, need no call.

CREATE OR REPLACE FUNCTION ontoshell.sort_number(x jsonb) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE
    WHEN jsonb_typeof(x) = 'number' THEN x::numeric
    WHEN ontoshell.tag(x) = 'nan' THEN 'NaN'
    WHEN x IS NOT NULL THEN '-Infinity'
END;

CREATE OR REPLACE FUNCTION ontoshell.sort_text(x jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE jsonb_typeof(x)
    WHEN 'number' THEN 'u' WHEN 'string' THEN 's' || (x #>> '{}') ELSE ontoshell.ordered_text(x)
END;
