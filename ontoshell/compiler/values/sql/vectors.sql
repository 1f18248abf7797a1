-- Vectors, which are lists of numbers. As in Neo4j, they are compared and scored in single precision.

-- NULL unless x is a list of finite numbers that the measure can score. For the cosine, only the direction is kept.
CREATE OR REPLACE FUNCTION ontoshell.if_vector(x jsonb, cosine boolean) RETURNS float4[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 AS $$
DECLARE
    numbers float4[];
    items text COLLATE "C";
    largest numeric;
BEGIN
    IF jsonb_typeof(x) <> 'array' OR x = '[]' THEN RETURN NULL; END IF;
    -- Going by its text is several times as quick as going through its items.
    items := right(left(x::text, -1), -1);
    IF items !~ '[^-0-9., ]|(^|[ -])[0-9]{16}|[.]0{15}' THEN
        numbers := '{' || items || '}';
    ELSIF x @? 'strict $[*] ? (@.type() != "number")' THEN
        RETURN NULL;
    ELSE  -- A number, or its square, would overflow or underflow.
        largest := (SELECT max(abs(e::numeric)) FROM jsonb_array_elements(x) e);
        IF largest > (CASE WHEN cosine THEN 1e309 ELSE 3.4e38 END) THEN RETURN NULL; END IF;
        numbers := ARRAY(
            SELECT CASE WHEN abs(scaled) < 1e-37 THEN 0 ELSE scaled END
            FROM jsonb_array_elements(x) e, LATERAL (SELECT e::numeric / CASE WHEN cosine THEN largest ELSE 1 END) s(scaled));
    END IF;
    RETURN CASE WHEN NOT (cosine AND 0 = ALL (numbers)) THEN numbers END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.as_vector(x jsonb, cosine boolean, what text) RETURNS float4[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 AS $$
DECLARE
    numbers float4[] := ontoshell.if_vector(ontoshell.as_list(x, what), cosine);
BEGIN
    IF numbers IS NULL THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', format('%s needs a vector: a list of finite numbers%s.', what,
            CASE WHEN cosine THEN ', not all of them zero' ELSE ' below 3.4e38, at least one' END));
    END IF;
    RETURN numbers;
END $$;

-- From 0 to 1, which is for the same direction or the same place.
CREATE OR REPLACE FUNCTION ontoshell.similarity(a float4[], b float4[], cosine boolean) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 AS $$
DECLARE
    score float8;
BEGIN
    IF cardinality(a) <> cardinality(b) THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', format(
            'Vectors of %s and %s numbers cannot be compared.', cardinality(a), cardinality(b)));
    ELSIF cosine THEN
        SELECT (1 + sum(x * y) / sqrt(sum(x * x) * sum(y * y))) / 2 INTO score
        FROM (SELECT unnest(a::float8[]), unnest(b::float8[])) pairs(x, y);
    ELSE
        SELECT 1 / (1 + sum((x - y) * (x - y))) INTO score
        FROM (SELECT unnest(a::float8[]), unnest(b::float8[])) pairs(x, y);
    END IF;
    RETURN CASE WHEN score < 1e-37 THEN 0 ELSE score::float4 END;
END $$;

-- What db.create.setNodeVectorProperty and its kin store: the same numbers, as floats.
-- STABLE, so that planning does not call it on a constant that no row reaches.
CREATE OR REPLACE FUNCTION ontoshell.vector_property(x jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 2000 AS $$
BEGIN
    IF jsonb_typeof(x) = 'array' AND x::text COLLATE "C" ~ '^.(-?[0-9]{1,16}[.][0-9]+(, |.$))+$' THEN RETURN x; END IF;
    IF jsonb_typeof(x) <> 'array' OR x = '[]'
        OR x @? 'strict $[*] ? (@.type() != "number" || @.abs() > 1e309)'
    THEN
        RETURN ontoshell.fail('InvalidArgumentValue', 'A vector property needs a list of finite numbers, at least one.');
    END IF;
    RETURN to_jsonb(ARRAY(SELECT e::numeric + 0.0 FROM jsonb_array_elements(x) e));
END $$;
