-- Durations, and arithmetic on temporal values.
--
-- A duration is months, days and nanoseconds, which never turn into each other, except that a fraction of one
-- goes to the next smaller. For that, and for sorting, a month is 2,629,746 seconds: the calendar's mean.

CREATE OR REPLACE FUNCTION ontoshell.nanoseconds_of(x jsonb) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (x -> 'at')::numeric - (x -> 'months')::numeric * 2629746e9 - (x -> 'days')::numeric * 86400e9;

CREATE OR REPLACE FUNCTION ontoshell.make_duration(
    months numeric, days numeric, nanos numeric, divisor numeric DEFAULT 1)
RETURNS jsonb LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    whole_months bigint := div(months, divisor);
    rest numeric := (months - whole_months * divisor) * 2629746e9 + days * 86400e9;
    whole_days bigint := div(rest, divisor * 86400e9);
    seconds bigint;
    shown text;
BEGIN
    nanos := div(rest - whole_days * divisor * 86400e9 + nanos, divisor);
    seconds := div(nanos, 1e9);
    shown := concat('P', nullif(whole_months / 12, 0) || 'Y', nullif(whole_months % 12, 0) || 'M',
                    nullif(whole_days, 0) || 'D', CASE WHEN nanos <> 0 THEN 'T' END,
                    nullif(seconds / 3600, 0) || 'H', nullif(seconds / 60 % 60, 0) || 'M',
                    nullif(trim_scale(nanos % 60e9 * 1e-9), 0) || 'S');
    RETURN jsonb_build_object(
        E'\x01', 'duration', 'at', whole_months * 2629746e9 + whole_days * 86400e9 + nanos,
        'months', whole_months, 'days', whole_days, 'text', CASE WHEN shown = 'P' THEN 'PT0S' ELSE shown END);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.finite_number(x jsonb, what text) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    IF NOT abs(ontoshell.as_float(x, what)) < 'Infinity' THEN
        PERFORM ontoshell.bad_temporal('A duration cannot be made with NaN or an infinity.');
    END IF;
    RETURN x::numeric;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.parse_duration(x text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20 AS $$
DECLARE
    plain text COLLATE "C" := upper(translate(x, ',', '.') COLLATE "C");
    parts numeric[] := coalesce(
        regexp_match(plain, replace('^[+-]?P(?=.)(?:nY)?(?:nM)?(?:nW)?(?:nD)?(?:T(?=.)(?:nH)?(?:nM)?(?:nS)?)?$',
                                    'n', '([+-]?[0-9]+(?:[.][0-9]+)?)')),
        regexp_match(plain, replace('^[+-]?P([0-9]{4})-?(n)(x)?-?(n)(?:T(n):?(n):?(n(?:[.][0-9]+)?))?$',
                                    'n', '[0-9]{2}')));
BEGIN
    IF parts IS NULL THEN
        RETURN ontoshell.bad_temporal(format(
            '%L cannot be read as a duration. Write it like ''P1Y2M3DT4H5M6.5S''.', left(x, 60)));
    END IF;
    parts := array_replace(parts, NULL, 0);
    RETURN ontoshell.make_duration(parts[1] * 12 + parts[2], parts[3] * 7 + parts[4],
                                   (parts[5] * 3600 + parts[6] * 60 + parts[7]) * 1e9,
                                   CASE WHEN x LIKE '-%' THEN -1 ELSE 1 END);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.duration(x jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 30 AS $$
DECLARE
    -- Which of months, days and nanoseconds a unit counts in, and how many it is.
    units CONSTANT jsonb := '{"years": [1, 12], "quarters": [1, 3], "months": [1, 1], "weeks": [2, 7],
        "days": [2, 1], "hours": [3, 3600e9], "minutes": [3, 60e9], "seconds": [3, 1e9],
        "milliseconds": [3, 1e6], "microseconds": [3, 1e3], "nanoseconds": [3, 1]}';
    totals numeric[] := '{0,0,0}';
    key text;
    unit jsonb;
BEGIN
    CASE ontoshell.type_of(x)
    WHEN 'duration' THEN RETURN x;
    WHEN 'string' THEN RETURN ontoshell.parse_duration(x #>> '{}');
    WHEN 'map' THEN
        FOR key IN SELECT jsonb_object_keys(x) LOOP
            unit := coalesce(units -> lower(key COLLATE "C"), ontoshell.bad_temporal(format(
                'A duration has no field named %s. Its fields are plural, such as days and hours.', key)));
            totals[(unit -> 0)::int] := totals[(unit -> 0)::int]
                + (unit -> 1)::numeric * ontoshell.finite_number(x -> key, 'the field ' || key);
        END LOOP;
        RETURN ontoshell.make_duration(totals[1], totals[2], totals[3]);
    ELSE RETURN ontoshell.mismatch(x, 'a string or a map', 'duration()');
    END CASE;
END $$;

-- NULL if there is no part of that name, which is in lower case.
CREATE OR REPLACE FUNCTION ontoshell.duration_part(x jsonb, part text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    months bigint := x -> 'months';
    days bigint := x -> 'days';
    nanos numeric := ontoshell.nanoseconds_of(x);
    seconds bigint := ontoshell.floor_div(nanos, 1e9);
    fraction bigint := nanos - seconds * 1e9;
BEGIN
    RETURN CASE part
        WHEN 'years' THEN months / 12 WHEN 'quarters' THEN months / 3 WHEN 'months' THEN months
        WHEN 'quartersofyear' THEN months / 3 % 4 WHEN 'monthsofquarter' THEN months % 3
        WHEN 'monthsofyear' THEN months % 12
        WHEN 'weeks' THEN days / 7 WHEN 'days' THEN days WHEN 'daysofweek' THEN days % 7
        WHEN 'hours' THEN seconds / 3600 WHEN 'minutes' THEN seconds / 60 WHEN 'seconds' THEN seconds
        WHEN 'minutesofhour' THEN seconds / 60 % 60 WHEN 'secondsofminute' THEN seconds % 60
        WHEN 'milliseconds' THEN ontoshell.floor_div(nanos, 1e6)
        WHEN 'microseconds' THEN ontoshell.floor_div(nanos, 1e3)
        WHEN 'nanoseconds' THEN nanos
        WHEN 'millisecondsofsecond' THEN fraction / 1000000 WHEN 'microsecondsofsecond' THEN fraction / 1000
        WHEN 'nanosecondsofsecond' THEN fraction
    END;
END $$;

-- Months and days move the wall clock, and nanoseconds the instant. A date takes only the whole days of those.
CREATE OR REPLACE FUNCTION ontoshell.shifted(x jsonb, months bigint, days bigint, nanos numeric) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20 AS $$
DECLARE
    kind text := ontoshell.tag(x);
    local numeric := ontoshell.add_months(ontoshell.local_of(x), months) + days * 86400e9;
BEGIN
    RETURN CASE
        WHEN kind = 'date' THEN ontoshell.instant(kind, local + nanos - nanos % 86400e9)
        WHEN x ->> 'zone' <> '' THEN
            ontoshell.seen_from(kind, ontoshell.utc_of(local, x ->> 'zone', (x -> 'off')::int) + nanos, x ->> 'zone')
        ELSE ontoshell.instant(kind, local + nanos, coalesce((x -> 'off')::int, 0))
    END;
END $$;

-- One operand is a duration. NULL if the operator does not apply to the two.
CREATE OR REPLACE FUNCTION ontoshell.temporal_arithmetic(op text, a jsonb, b jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20 AS $$
DECLARE
    factor numeric := CASE op WHEN '-' THEN -1 ELSE 1 END;
BEGIN
    IF op IN ('+', '-') AND ontoshell.tag(a) = 'duration' AND ontoshell.tag(b) = 'duration' THEN
        RETURN ontoshell.make_duration((a -> 'months')::numeric + factor * (b -> 'months')::numeric,
                                       (a -> 'days')::numeric + factor * (b -> 'days')::numeric,
                                       ontoshell.nanoseconds_of(a) + factor * ontoshell.nanoseconds_of(b));
    ELSIF op IN ('+', '-') AND ontoshell.tag(b) = 'duration' AND ontoshell.tag(a) IS NOT NULL AND a ? 'at' THEN
        RETURN ontoshell.shifted(a, factor::int * (b -> 'months')::bigint, factor::int * (b -> 'days')::bigint,
                                 factor * ontoshell.nanoseconds_of(b));
    ELSIF op IN ('*', '/') AND ontoshell.type_of(b) IN ('integer', 'float') THEN
        factor := CASE op WHEN '*' THEN ontoshell.finite_number(b, op) ELSE 1 END;
        RETURN ontoshell.make_duration(
            factor * (a -> 'months')::numeric, factor * (a -> 'days')::numeric, factor * ontoshell.nanoseconds_of(a),
            CASE op WHEN '/' THEN ontoshell.finite_number(b, op) ELSE 1 END);
    ELSIF op = '+' AND ontoshell.tag(b) <> 'duration' OR op = '*' AND ontoshell.type_of(a) IN ('integer', 'float') THEN
        RETURN ontoshell.temporal_arithmetic(op, b, a);
    END IF;
    RETURN NULL;
END $$;

-- The whole months from one wall-clock time to another.
CREATE OR REPLACE FUNCTION ontoshell.months_between(a numeric, b numeric) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    first bigint := ontoshell.day_of(a);
    last bigint := first + div(b - a, 86400e9);
BEGIN
    RETURN ((ontoshell.day_part(last, 'year') - ontoshell.day_part(first, 'year')) * 12 * 32
            + (ontoshell.day_part(last, 'month') - ontoshell.day_part(first, 'month')) * 32
            + ontoshell.day_part(last, 'day') - ontoshell.day_part(first, 'day')) / 32;
END $$;

-- A value that lacks a date or a zone takes the other's, and one that lacks a time is at midnight.
CREATE OR REPLACE FUNCTION ontoshell.duration_between(unit text, a jsonb, b jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 30 AS $$
DECLARE
    zone text;
    start numeric;
    finish numeric;
    finish_utc numeric;
    months bigint := 0;
    days bigint := 0;
    x jsonb;
BEGIN
    FOREACH x IN ARRAY ARRAY[a, b] LOOP
        IF NOT (ontoshell.has_date(ontoshell.tag(x)) OR ontoshell.has_clock(ontoshell.tag(x))) THEN
            RETURN ontoshell.mismatch(x, 'a date, a time or a datetime', 'duration.between()');
        END IF;
    END LOOP;
    start := ontoshell.local_of(a);
    finish := ontoshell.local_of(b);
    IF NOT ontoshell.has_date(ontoshell.tag(a)) THEN start := start + finish - ontoshell.clock_of(finish); END IF;
    IF NOT ontoshell.has_date(ontoshell.tag(b)) THEN finish := finish + start - ontoshell.clock_of(start); END IF;
    zone := coalesce(ontoshell.zone_of(a), ontoshell.zone_of(b), 'Z');
    finish_utc := ontoshell.utc_of(finish, coalesce(ontoshell.zone_of(b), zone), (b -> 'off')::int);
    finish := finish_utc + ontoshell.offset_at(zone, finish_utc) * 1e9;
    IF ontoshell.has_date(ontoshell.tag(a)) AND ontoshell.has_date(ontoshell.tag(b)) THEN
        IF unit IN ('between', 'inmonths') THEN months := ontoshell.months_between(start, finish); END IF;
        start := ontoshell.add_months(start, months);
        IF unit IN ('between', 'indays') THEN days := div(finish - start, 86400e9); END IF;
    END IF;
    RETURN ontoshell.make_duration(months, days, CASE WHEN unit IN ('between', 'inseconds')
        THEN finish_utc - ontoshell.utc_of(start + days * 86400e9, zone, (a -> 'off')::int) ELSE 0 END);
END $$;
