-- Types, run-time errors, and the moves between jsonb and native SQL. codec.py holds the same format.
--
-- In all these files, a function with a RETURN body is meant to be inlined. So it is not STRICT, and is STABLE
-- if it calls to_jsonb. The others state a low COST, since the planner adds up every arm of a CASE.
-- None catches an exception: that would rule out parallel plans.

CREATE OR REPLACE FUNCTION ontoshell.fail(kind text, message text) RETURNS jsonb
LANGUAGE plpgsql VOLATILE PARALLEL SAFE COST 1 AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = '22Y00', MESSAGE = message, DETAIL = kind;
END $$;

-- STABLE, so that planning does not call it: a bad constant beside a row's value fails only if there is a row.
CREATE OR REPLACE FUNCTION ontoshell.fail_when_run(kind text, message text) RETURNS bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN ontoshell.fail(kind, message);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.tag(x jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN x ->> E'\x01';

CREATE OR REPLACE FUNCTION ontoshell.type_of(x jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE jsonb_typeof(x)
    WHEN 'number' THEN CASE WHEN scale(x::numeric) = 0 THEN 'integer' ELSE 'float' END
    WHEN 'array' THEN 'list'
    WHEN 'object' THEN CASE ontoshell.tag(x) WHEN 'nan' THEN 'float' ELSE coalesce(ontoshell.tag(x), 'map') END
    ELSE jsonb_typeof(x)
END;

CREATE OR REPLACE FUNCTION ontoshell.type_phrase(x jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE coalesce(ontoshell.type_of(x), 'null')
    WHEN 'null' THEN 'null' WHEN 'integer' THEN 'an integer' ELSE 'a ' || ontoshell.type_of(x)
END;

-- Gives NULL for NULL, and else raises. openCypher has one kind of error for functions, another for operators.
CREATE OR REPLACE FUNCTION ontoshell.mismatch(x jsonb, wanted text, what text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1 AS $$
BEGIN
    RETURN ontoshell.fail(
        CASE WHEN what LIKE '%()' THEN 'InvalidArgumentValue' ELSE 'InvalidArgumentType' END,
        format('Type mismatch: %s needs %s, but got %s%s.', what, wanted, ontoshell.type_phrase(x),
               CASE WHEN jsonb_typeof(x) NOT IN ('object', 'null') AND length(x::text) <= 60 THEN ', ' || x::text END));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.from_float(x float8) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN CASE
        WHEN x = 0 THEN CASE WHEN x::text = '0' THEN '0.0' ELSE '0.00000000000000000000' END::jsonb
        WHEN abs(x) < 2::float8 ^ 53 THEN to_jsonb(x::text::numeric + 0.0)
        WHEN abs(x) <= 2::float8 ^ 63 THEN to_jsonb((x / 2)::bigint * 2.0)
        WHEN x = 'NaN' THEN jsonb_build_object(E'\x01', 'nan')
        WHEN abs(x) = 'Infinity' THEN to_jsonb(sign(x)::numeric * 1e400 + 0.0)
        ELSE to_jsonb(x::text::numeric + 0.0)
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.as_float(x jsonb, what text) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN CASE
        WHEN jsonb_typeof(x) <> 'number' THEN CASE
            WHEN ontoshell.tag(x) = 'nan' THEN 'NaN' ELSE ontoshell.mismatch(x, 'a number', what)::float8 END
        WHEN x::numeric = 0 THEN CASE WHEN scale(x::numeric) = 20 THEN '-0' ELSE '0' END::float8
        WHEN abs(x::numeric) < 1e400 THEN x::float8
        ELSE sign(x::numeric)::float8 * 'Infinity'
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.to_float(x jsonb) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ontoshell.as_float(x, 'arithmetic');

CREATE OR REPLACE FUNCTION ontoshell.as_boolean(x jsonb, what text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (CASE WHEN jsonb_typeof(x) = 'boolean' THEN x ELSE ontoshell.mismatch(x, 'a boolean', what) END)::boolean;

CREATE OR REPLACE FUNCTION ontoshell.is_integer(x jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(x) = 'number' THEN scale(x::numeric) = 0 ELSE false END;

CREATE OR REPLACE FUNCTION ontoshell.as_integer(x jsonb, what text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (CASE WHEN ontoshell.is_integer(x) THEN x ELSE ontoshell.mismatch(x, 'an integer', what) END)::bigint;

CREATE OR REPLACE FUNCTION ontoshell.as_string(x jsonb, what text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(x) = 'string' THEN x ELSE ontoshell.mismatch(x, 'a string', what) END #>> '{}';

CREATE OR REPLACE FUNCTION ontoshell.as_list(x jsonb, what text) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(x) = 'array' THEN x ELSE ontoshell.mismatch(x, 'a list', what) END;

CREATE OR REPLACE FUNCTION ontoshell.as_type(x jsonb, wanted text, what text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    RETURN CASE WHEN ontoshell.type_of(x) = wanted THEN x ELSE ontoshell.mismatch(x, 'a ' || wanted, what) END;
END $$;

-- The if_ functions give NULL for a value of another type.

CREATE OR REPLACE FUNCTION ontoshell.if_string(x jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN jsonb_typeof(x) = 'string' THEN x #>> '{}' END;

CREATE OR REPLACE FUNCTION ontoshell.if_tagged(x jsonb, tag text) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN ontoshell.tag(x) = tag THEN x END;

-- The integer that is equal to x, which may be a float.
CREATE OR REPLACE FUNCTION ontoshell.if_whole(x jsonb) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    IF jsonb_typeof(x) <> 'number' THEN RETURN NULL; END IF;
    RETURN CASE WHEN x::numeric % 1 = 0 AND x::numeric BETWEEN -9223372036854775808 AND 9223372036854775807
                THEN x::bigint END;
END $$;

-- As Java writes a double, and so Neo4j.
CREATE OR REPLACE FUNCTION ontoshell.float_text(x float8) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    exponent int;
BEGIN
    IF NOT abs(x) < 'Infinity' THEN RETURN x::text; END IF;
    IF x = 0 THEN RETURN x::text || '.0'; END IF;
    IF abs(x) >= 1e-3 AND abs(x) < 1e7 THEN RETURN (x::text::numeric + 0.0)::text; END IF;
    exponent := split_part(to_char(x::text::numeric, '9.99999999999999999EEEE'), 'e', 2);
    RETURN (trim_scale(x::text::numeric * ('1e' || -exponent)::numeric) + 0.0) || 'E' || exponent;
END $$;

-- NULL for a value that has no text: a list, map, node, relationship or path.
CREATE OR REPLACE FUNCTION ontoshell.text_of(x jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN CASE
        WHEN ontoshell.type_of(x) = 'float' THEN ontoshell.float_text(ontoshell.to_float(x))
        WHEN jsonb_typeof(x) IN ('string', 'number', 'boolean') THEN x #>> '{}'
        WHEN ontoshell.tag(x) IN ('date', 'duration') THEN x ->> 'text'
        WHEN ontoshell.tag(x) = 'point' THEN ontoshell.point_text(x)
        -- As in Neo4j, a time always has its seconds here, and their fraction ends in no zero.
        WHEN ontoshell.tag(x) IS NOT NULL THEN regexp_replace(
            regexp_replace(x ->> 'text', '((?:^|T)[0-9:]{5})($|[Z+-])', E'\\1:00\\2'),
            '([.][0-9]*[1-9])0+($|[Z+-])', E'\\1\\2')
    END;
END $$;
