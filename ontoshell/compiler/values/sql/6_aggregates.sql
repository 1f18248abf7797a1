-- Aggregation of values whose types are not known beforehand.

CREATE OR REPLACE FUNCTION ontoshell.sorts_before(a jsonb, b jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE
    WHEN jsonb_typeof(a) = 'number' AND jsonb_typeof(b) = 'number' THEN a::numeric < b::numeric
    WHEN ontoshell.tag(a) = ontoshell.tag(b) AND a ? 'at' AND ontoshell.tag(a) <> 'duration' THEN a < b
    ELSE ontoshell.sort_text(a) COLLATE "C" < ontoshell.sort_text(b)
END;

CREATE OR REPLACE FUNCTION ontoshell.lesser(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    RETURN CASE WHEN ontoshell.sorts_before(b, a) THEN b ELSE a END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.greater(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    RETURN CASE WHEN ontoshell.sorts_before(a, b) THEN b ELSE a END;
END $$;

CREATE OR REPLACE AGGREGATE ontoshell.min(jsonb)
    (SFUNC = ontoshell.lesser, STYPE = jsonb, COMBINEFUNC = ontoshell.lesser, PARALLEL = SAFE);

CREATE OR REPLACE AGGREGATE ontoshell.max(jsonb)
    (SFUNC = ontoshell.greater, STYPE = jsonb, COMBINEFUNC = ontoshell.greater, PARALLEL = SAFE);

-- A sum is gathered in three parts by PostgreSQL's own aggregates: integers, floats, and a list of the rest.

-- These two call no other function that is inlined, which would add a third to the planning of a small query.
CREATE OR REPLACE FUNCTION ontoshell.if_integer(x jsonb) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN jsonb_typeof(x) = 'number' THEN CASE WHEN scale(x::numeric) = 0 THEN x::bigint END END;

CREATE OR REPLACE FUNCTION ontoshell.if_float(x jsonb) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN jsonb_typeof(x) = 'number' THEN CASE WHEN scale(x::numeric) > 0 THEN ontoshell.as_float(x, '') END
    WHEN x ->> E'\x01' = 'nan' THEN 'NaN'
END;

-- The sum, or with a count the mean.
CREATE OR REPLACE FUNCTION ontoshell.total(integers numeric, floats float8, others jsonb, count bigint)
RETURNS jsonb LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 5 AS $$
DECLARE
    what text := CASE WHEN count IS NULL THEN 'sum()' ELSE 'avg()' END;
    durations jsonb;
BEGIN
    FOR i IN 0 .. coalesce(jsonb_array_length(others), 0) - 1 LOOP
        CONTINUE WHEN ontoshell.tag(others -> i) = 'nan';
        IF ontoshell.type_of(others -> i) <> 'duration' OR num_nonnulls(integers, floats) > 0 THEN
            RETURN ontoshell.mismatch(others -> i, 'only numbers or only durations', what);
        END IF;
        durations := coalesce(ontoshell.arithmetic('+', durations, others -> i), others -> i);
    END LOOP;
    RETURN CASE
        WHEN count = 0 THEN NULL
        WHEN durations IS NOT NULL THEN ontoshell.arithmetic('/', durations, to_jsonb(coalesce(count, 1)))
        WHEN floats IS NULL AND count IS NULL THEN to_jsonb(coalesce(integers, 0)::bigint)
        ELSE ontoshell.from_float((coalesce(integers, 0)::float8 + coalesce(floats, 0)) / coalesce(count, 1))
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.total_of_list(list jsonb, mean boolean) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE COST 20 RETURN (
    SELECT ontoshell.total(sum(ontoshell.if_integer(x)), sum(ontoshell.if_float(x)),
                           jsonb_agg(x) FILTER (WHERE jsonb_typeof(x) <> 'number'), CASE WHEN mean THEN count(*) END)
    FROM jsonb_array_elements(list) AS x);

-- Keeps the first of each value, in order.
CREATE OR REPLACE FUNCTION ontoshell.distinct_list(list jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20 AS $$
BEGIN
    IF jsonb_array_length(list) < 2 THEN RETURN list; END IF;
    RETURN to_jsonb(ARRAY(
        SELECT list -> (min(n)::int - 1) FROM jsonb_array_elements(list) WITH ORDINALITY AS e(v, n)
        GROUP BY v ORDER BY min(n)));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.percentile(list jsonb, fraction float8, continuous boolean) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 20 AS $$
DECLARE
    what text := CASE WHEN continuous THEN 'percentileCont()' ELSE 'percentileDisc()' END;
BEGIN
    IF fraction NOT BETWEEN 0 AND 1 THEN
        PERFORM ontoshell.fail('NumberOutOfRange', format(
            'The percentile of %s must be from 0.0 to 1.0, but it is %s.', what, fraction));
    END IF;
    IF continuous THEN
        RETURN (SELECT ontoshell.from_float(
                    percentile_cont(fraction) WITHIN GROUP (ORDER BY ontoshell.as_float(x, what)))
                FROM jsonb_array_elements(list) AS x);
    END IF;
    RETURN (SELECT percentile_disc(fraction) WITHIN GROUP (ORDER BY x) FROM jsonb_array_elements(list) AS x
            WHERE ontoshell.as_float(x, what) IS NOT NULL);
END $$;
