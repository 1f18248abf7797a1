-- Arithmetic, and the functions of numbers. Where PostgreSQL raises an error for a float, Cypher has an answer.

-- The exact remainder, with the sign of the dividend.
CREATE OR REPLACE FUNCTION ontoshell.float_remainder(a float8, b float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    rest float8 := abs(a);
    step float8 := abs(b);
BEGIN
    IF b = 0 OR b = 'NaN' OR NOT rest < 'Infinity' THEN RETURN 'NaN'; END IF;
    IF rest < step THEN RETURN a; END IF;
    WHILE step <= rest - step LOOP step := step * 2; END LOOP;
    LOOP
        IF rest >= step THEN rest := rest - step; END IF;
        EXIT WHEN step = abs(b);
        step := step / 2;
    END LOOP;
    RETURN rest * sign(a);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.float_power(a float8, b float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    signed float8 := CASE WHEN a::text LIKE '-%' AND abs(b) < 1e16 AND abs(b - 2 * trunc(b * 0.5)) = 1
                          THEN -1 ELSE 1 END;
    magnitude float8;
BEGIN
    IF a = 0 AND b < 0 THEN RETURN signed * 'Infinity'; END IF;
    IF a < 0 AND b <> trunc(b) THEN RETURN CASE WHEN a > '-Infinity' THEN 'NaN' ELSE abs(a) ^ b END; END IF;
    IF a <> 0 AND abs(a) < 'Infinity' AND abs(b) < 'Infinity' THEN
        magnitude := ontoshell.float_arithmetic('*', ln(abs(a)), b);
        IF magnitude > 709.782712893384 THEN RETURN signed * 'Infinity'; END IF;
        IF magnitude < -745.13 THEN RETURN signed * 0; END IF;
    END IF;
    RETURN a ^ b;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.float_arithmetic(op text, a float8, b float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
DECLARE
    exact numeric;
BEGIN
    IF NOT (abs(a) BETWEEN 1e-150 AND 1e150 AND abs(b) BETWEEN 1e-150 AND 1e150) AND op <> '%' THEN
        IF op = '/' AND b = 0 THEN
            RETURN a * CASE WHEN b::text = '0' THEN 'Infinity' ELSE '-Infinity' END::float8;
        ELSIF a <> 0 AND b <> 0 AND abs(a) < 'Infinity' AND abs(b) < 'Infinity' THEN
            exact := CASE op WHEN '+' THEN a::text::numeric + b::text::numeric
                             WHEN '-' THEN a::text::numeric - b::text::numeric
                             WHEN '*' THEN a::text::numeric * b::text::numeric
                             ELSE a::text::numeric / b::text::numeric END;
            IF abs(exact) > 1.7976931348623158e308 THEN RETURN sign(exact)::float8 * 'Infinity'; END IF;
            IF abs(exact) <= 2.5e-324 THEN RETURN sign(exact)::float8 * 0; END IF;
        END IF;
    END IF;
    RETURN CASE op WHEN '+' THEN a + b WHEN '-' THEN a - b WHEN '*' THEN a * b WHEN '/' THEN a / b
                   ELSE ontoshell.float_remainder(a, b) END;
END $$;

-- + - * / and % for values of any type.
CREATE OR REPLACE FUNCTION ontoshell.arithmetic(op text, a jsonb, b jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    left_type text := ontoshell.type_of(a);
    right_type text := ontoshell.type_of(b);
    answer jsonb;
BEGIN
    IF left_type = 'integer' AND right_type = 'integer' THEN
        RETURN to_jsonb(CASE op WHEN '+' THEN a::bigint + b::bigint WHEN '-' THEN a::bigint - b::bigint
                                WHEN '*' THEN a::bigint * b::bigint WHEN '/' THEN a::bigint / b::bigint
                                ELSE a::bigint % b::bigint END);
    ELSIF left_type IN ('integer', 'float') AND right_type IN ('integer', 'float') THEN
        RETURN ontoshell.from_float(ontoshell.float_arithmetic(op, ontoshell.to_float(a), ontoshell.to_float(b)));
    ELSIF op = '+' AND left_type = 'string' AND right_type = 'string' THEN
        RETURN to_jsonb((a #>> '{}') || (b #>> '{}'));
    ELSIF op = '+' AND 'list' IN (left_type, right_type) THEN
        RETURN a || b;
    ELSIF op = '+' AND 'string' IN (left_type, right_type) THEN
        answer := to_jsonb(ontoshell.text_of(a) || ontoshell.text_of(b));
    ELSIF 'duration' IN (left_type, right_type) THEN
        answer := ontoshell.temporal_arithmetic(op, a, b);
    END IF;
    RETURN coalesce(answer, ontoshell.fail('InvalidArgumentType', format(
        'Type mismatch: %s cannot be applied to %s and %s.', op, ontoshell.type_phrase(a), ontoshell.type_phrase(b))));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.negate(x jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN CASE WHEN ontoshell.type_of(x) IN ('integer', 'float', 'duration') THEN ontoshell.arithmetic('*', x, '-1')
                ELSE ontoshell.mismatch(x, 'a number or a duration', '-') END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.absolute(x jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN CASE WHEN ontoshell.is_integer(x) THEN to_jsonb(abs(x::bigint))
                ELSE ontoshell.from_float(abs(ontoshell.as_float(x, 'abs()'))) END;
END $$;

-- The functions that are not defined, or not finite, for every float.
CREATE OR REPLACE FUNCTION ontoshell.maths(name text, x float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    RETURN CASE
        WHEN x = 'NaN' OR name IN ('sqrt', 'log', 'log10') AND x < 0 OR name IN ('asin', 'acos') AND abs(x) > 1
            OR name IN ('sin', 'cos', 'tan', 'cot') AND abs(x) = 'Infinity' THEN 'NaN'
        WHEN name IN ('log', 'log10') AND x = 0 THEN '-Infinity'
        WHEN name = 'exp' AND x > 709.782712893384 THEN 'Infinity'
        WHEN name = 'exp' AND x < -745.13 THEN 0
        ELSE CASE name
            WHEN 'sqrt' THEN sqrt(x) WHEN 'log' THEN ln(x) WHEN 'log10' THEN log10(x) WHEN 'exp' THEN exp(x)
            WHEN 'sin' THEN sin(x) WHEN 'cos' THEN cos(x) WHEN 'tan' THEN tan(x) WHEN 'cot' THEN cot(x)
            WHEN 'asin' THEN asin(x) WHEN 'acos' THEN acos(x)
        END
    END;
END $$;

-- With no mode, a tie goes away from zero; but towards positive infinity when no digits are kept, as in Neo4j.
CREATE OR REPLACE FUNCTION ontoshell.rounded(x float8, digits bigint, mode text DEFAULT '') RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    scaled numeric;
BEGIN
    IF digits < 0 THEN
        PERFORM ontoshell.fail('NumberOutOfRange', 'The precision of round() cannot be negative.');
    END IF;
    IF NOT abs(x) < 'Infinity' OR digits > 400 THEN RETURN x; END IF;
    IF mode = '' AND digits > 0 THEN RETURN round(x::text::numeric, digits::int); END IF;
    scaled := x::text::numeric * ('1e' || digits)::numeric;
    scaled := CASE mode
        WHEN '' THEN floor(scaled + 0.5)
        WHEN 'UP' THEN sign(scaled) * ceil(abs(scaled))
        WHEN 'DOWN' THEN trunc(scaled)
        WHEN 'CEILING' THEN ceil(scaled)
        WHEN 'FLOOR' THEN floor(scaled)
        WHEN 'HALF_UP' THEN round(scaled)
        WHEN 'HALF_DOWN' THEN sign(scaled) * ceil(abs(scaled) - 0.5)
        WHEN 'HALF_EVEN' THEN CASE WHEN abs(scaled) % 1 = 0.5 THEN 2 * round(scaled * 0.5) ELSE round(scaled) END
        ELSE ontoshell.fail('InvalidArgumentValue', format(
            'round() has no mode %L. Use UP, DOWN, CEILING, FLOOR, HALF_UP, HALF_DOWN or HALF_EVEN.', mode))::numeric
    END;
    RETURN scaled * ('1e' || -digits)::numeric;
END $$;

-- Conversions. A string that spells no such value gives null. So does a value of the wrong type, if `lenient`.

CREATE OR REPLACE FUNCTION ontoshell.parse_number(x text) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    RETURN CASE WHEN length(x) < 2000
                 AND x COLLATE "C" ~ '^[[:space:]]*[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,4})?[[:space:]]*$'
                THEN x::numeric END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.integer_from_text(x text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE
    WHEN length(x) BETWEEN 1 AND 18 AND ltrim(x, '0123456789') = '' THEN x::bigint
    ELSE trunc(ontoshell.parse_number(x))::bigint
END;

CREATE OR REPLACE FUNCTION ontoshell.float_from_text(x text) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    exact numeric := ontoshell.parse_number(x);
BEGIN
    RETURN CASE
        WHEN abs(exact) > 1.7976931348623158e308 THEN sign(exact)::float8 * 'Infinity'
        WHEN exact <> 0 AND abs(exact) <= 2.5e-324 THEN sign(exact)::float8 * 0
        WHEN exact IS NOT NULL OR btrim(x) IN ('NaN', 'Infinity', '+Infinity', '-Infinity') THEN x::float8
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.convert_to_integer(x jsonb, lenient boolean) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    IF lenient THEN
        RETURN ontoshell.if_whole(CASE jsonb_typeof(x)
            WHEN 'string' THEN to_jsonb(trunc(ontoshell.parse_number(x #>> '{}')))
            WHEN 'number' THEN to_jsonb(trunc(x::numeric))
            WHEN 'boolean' THEN to_jsonb(x::boolean::int)
        END);
    END IF;
    RETURN CASE
        WHEN jsonb_typeof(x) = 'string' THEN ontoshell.integer_from_text(x #>> '{}')
        WHEN jsonb_typeof(x) = 'number' THEN trunc(x::numeric)::bigint
        WHEN jsonb_typeof(x) = 'boolean' THEN x::boolean::int
        WHEN ontoshell.tag(x) = 'nan' THEN NULL
        ELSE ontoshell.mismatch(x, 'a string, a number or a boolean', 'toInteger()')::bigint
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.convert_to_float(x jsonb, lenient boolean) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN CASE
        WHEN jsonb_typeof(x) = 'string' THEN ontoshell.float_from_text(x #>> '{}')
        WHEN ontoshell.type_of(x) IN ('integer', 'float') THEN ontoshell.to_float(x)
        WHEN NOT lenient THEN ontoshell.mismatch(x, 'a string or a number', 'toFloat()')::float8
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.convert_to_boolean(x jsonb, lenient boolean) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN CASE
        WHEN jsonb_typeof(x) = 'string' THEN
            CASE lower(btrim(x #>> '{}', E' \t\r\n') COLLATE "C") WHEN 'true' THEN true WHEN 'false' THEN false END
        WHEN jsonb_typeof(x) = 'boolean' THEN x::boolean
        WHEN ontoshell.is_integer(x) THEN x <> '0'
        WHEN NOT lenient THEN ontoshell.mismatch(x, 'a string, an integer or a boolean', 'toBoolean()')::boolean
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.convert_to_string(x jsonb, lenient boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN coalesce(ontoshell.text_of(x), CASE WHEN NOT lenient THEN
        ontoshell.mismatch(x, 'a string, a number, a boolean or a temporal value', 'toString()')::text END);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.convert_list(list jsonb, target text) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE COST 20 RETURN to_jsonb(ARRAY(
    SELECT CASE target
        WHEN 'integer' THEN to_jsonb(ontoshell.convert_to_integer(x, true))
        WHEN 'float' THEN ontoshell.from_float(ontoshell.convert_to_float(x, true))
        WHEN 'boolean' THEN to_jsonb(ontoshell.convert_to_boolean(x, true))
        ELSE to_jsonb(ontoshell.convert_to_string(x, true))
    END FROM jsonb_array_elements(list) AS x));
