-- apoc.date and apoc.temporal, with the date patterns of Java in English.

CREATE OR REPLACE FUNCTION ontoshell.time_unit(unit text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE
    WHEN lower(unit COLLATE "C") ~ '^(ms|millis?|milliseconds?)$' THEN 'millisecond'
    WHEN lower(unit COLLATE "C") ~ '^(s|seconds?)$' THEN 'second'
    WHEN lower(unit COLLATE "C") ~ '^(m|minutes?)$' THEN 'minute'
    WHEN lower(unit COLLATE "C") ~ '^(h|hours?)$' THEN 'hour'
    WHEN lower(unit COLLATE "C") ~ '^(d|days?)$' THEN 'day'
    WHEN lower(unit COLLATE "C") ~ '^(w|weekdays?)$' THEN 'dayofweek'
    WHEN lower(unit COLLATE "C") ~ '^months?$' THEN 'month'
    WHEN lower(unit COLLATE "C") ~ '^years?$' THEN 'year'
    ELSE unit
END;

CREATE OR REPLACE FUNCTION ontoshell.unit_nanoseconds(unit text) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    RETURN coalesce(
        CASE coalesce(ontoshell.time_unit(unit), 'millisecond') WHEN 'millisecond' THEN 1e6 WHEN 'second' THEN 1e9
            WHEN 'minute' THEN 60e9 WHEN 'hour' THEN 3600e9 WHEN 'day' THEN 86400e9 END,
        ontoshell.bad_temporal(format('%L is no unit of time. There are ms, s, m, h and d.', unit))::numeric);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_date_convert(amount bigint, unit text, wanted text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN div(amount * ontoshell.unit_nanoseconds(unit), ontoshell.unit_nanoseconds(wanted));

CREATE OR REPLACE FUNCTION ontoshell.apoc_date_add(base bigint, unit text, amount bigint, amount_unit text)
RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
RETURN base + ontoshell.apoc_date_convert(amount, amount_unit, unit);

CREATE OR REPLACE FUNCTION ontoshell.apoc_date_currenttimestamp() RETURNS bigint
LANGUAGE sql VOLATILE PARALLEL SAFE RETURN floor(extract(epoch FROM clock_timestamp()) * 1000);

CREATE OR REPLACE FUNCTION ontoshell.apoc_date_field(millis bigint, unit text, zone text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.temporal_part(ontoshell.seen_from('datetime', millis * 1e6, zone), ontoshell.time_unit(unit))::bigint;

-- Runs of one letter, and plain text with a quote before it. A few patterns have names.
CREATE OR REPLACE FUNCTION ontoshell.date_pattern_parts(pattern text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    named CONSTANT jsonb := '{"date": "yyyy-MM-dd", "iso_date": "yyyy-MM-dd", "iso_local_date": "yyyy-MM-dd",
        "basic_date": "yyyyMMdd", "basic_iso_date": "yyyyMMdd", "date_hour": "yyyy-MM-dd''T''HH",
        "date_hour_minute": "yyyy-MM-dd''T''HH:mm", "date_hour_minute_second": "yyyy-MM-dd''T''HH:mm:ss"}';
    parts CONSTANT text[] := ARRAY(
        SELECT CASE WHEN token[2] IS NOT NULL THEN token[1] WHEN token[1] = $q$''$q$ THEN token[1]
            ELSE $q$'$q$ || regexp_replace(regexp_replace(token[1], $q$^'|'\Z$q$, '', 'g'), $q$''$q$, $q$'$q$, 'g') END
        FROM regexp_matches(coalesce(named ->> lower(pattern COLLATE "C"), pattern) COLLATE "C",
                            $q$(([A-Za-z])\2*|'(?:[^']|'')*'|[^A-Za-z']+)$q$, 'g') AS token);
    unknown CONSTANT text := (
        SELECT min(part) FROM unnest(parts) AS part WHERE strpos($q$'yYMdDEaHhmsSZXz$q$, left(part, 1)) = 0);
BEGIN
    IF unknown IS NOT NULL THEN
        PERFORM ontoshell.bad_temporal(format('The date pattern %L uses %s, which is not supported. Put plain text in quotes.',
                                              pattern, unknown));
    END IF;
    RETURN parts;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.month_names() RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '{January,February,March,April,May,June,July,August,September,October,November,December}'::text[];

-- With `fractions`, S is a digit of the second's fraction, and else a count of milliseconds.
CREATE OR REPLACE FUNCTION ontoshell.date_field_text(x jsonb, part text, fractions boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    letter CONSTANT text := left(part, 1);
    size CONSTANT int := length(part);
    number bigint;
    shown text;
BEGIN
    IF letter = $q$'$q$ THEN RETURN substr(part, 2); END IF;
    IF letter IN ('Z', 'X', 'z') THEN
        shown := ontoshell.temporal_part(x, 'offset') #>> '{}';
        IF letter = 'z' AND ontoshell.zone_of(x) NOT IN ('Z', 'UTC') THEN
            PERFORM ontoshell.bad_temporal('The abbreviation of a zone, z, is not supported. Write XXX for its offset.');
        END IF;
        RETURN CASE WHEN letter = 'z' THEN CASE WHEN fractions THEN ontoshell.zone_of(x) ELSE 'UTC' END
            WHEN letter = 'Z' THEN replace(replace(shown, 'Z', '+0000'), ':', '')
            WHEN size = 1 THEN CASE WHEN fractions THEN replace(replace(shown, ':00', ''), ':', '') ELSE left(shown, 3) END
            WHEN size = 2 THEN replace(shown, ':', '') ELSE shown END;
    END IF;
    number := ontoshell.temporal_part(x, CASE letter WHEN 'y' THEN 'year' WHEN 'Y' THEN 'year' WHEN 'M' THEN 'month'
        WHEN 'd' THEN 'day' WHEN 'D' THEN 'ordinalDay' WHEN 'E' THEN 'dayOfWeek' WHEN 'm' THEN 'minute'
        WHEN 's' THEN 'second' WHEN 'S' THEN 'nanosecond' ELSE 'hour' END)::bigint;
    IF letter = 'Y' THEN  -- the year of the Saturday that ends its week
        number := ontoshell.day_part(ontoshell.day_of(ontoshell.local_of(x)) + 6 - ontoshell.temporal_part(x, 'dayOfWeek')::int % 7, 'year');
    END IF;
    shown := CASE WHEN letter = 'M' AND size > 2 THEN (ontoshell.month_names())[number]
        WHEN letter = 'E' THEN ('{Monday,Tuesday,Wednesday,Thursday,Friday,Saturday,Sunday}'::text[])[number] END;
    RETURN CASE WHEN shown IS NOT NULL THEN CASE WHEN size > 3 THEN shown ELSE left(shown, 3) END
        WHEN letter = 'a' THEN CASE WHEN number < 12 THEN 'AM' ELSE 'PM' END
        WHEN letter = 'S' AND fractions THEN rpad(lpad(number::text, 9, '0'), size, '0')
        ELSE ontoshell.apoc_text_lpad((CASE WHEN part IN ('yy', 'YY') THEN number % 100 WHEN letter = 'S' THEN number / 1000000
            WHEN letter = 'h' THEN (number + 11) % 12 + 1 ELSE number END)::text, size, '0') END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.date_text(x jsonb, parts text[], fractions boolean) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    part text;
    result text := '';
BEGIN
    IF NOT x ? 'at' OR coalesce(ontoshell.tag(x), 'duration') = 'duration' THEN
        PERFORM ontoshell.mismatch(x, 'a date or a time', 'apoc.temporal.format()');
    END IF;
    FOREACH part IN ARRAY parts LOOP result := result || ontoshell.date_field_text(x, part, fractions); END LOOP;
    RETURN result;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_temporal_format(x jsonb, pattern text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.date_text(x, ontoshell.date_pattern_parts(pattern), true);

CREATE OR REPLACE FUNCTION ontoshell.apoc_date_format(amount bigint, unit text, pattern text, zone text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.date_text(
    ontoshell.seen_from('datetime', amount * ontoshell.unit_nanoseconds(unit), coalesce(nullif(zone, ''), 'Z')),
    ontoshell.date_pattern_parts(pattern), false);

CREATE OR REPLACE FUNCTION ontoshell.apoc_date_toiso8601(amount bigint, unit text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.apoc_date_format(amount, unit, 'yyyy-MM-dd''T''HH:mm:ss.SSSXXX', '');

CREATE OR REPLACE FUNCTION ontoshell.apoc_date_fromiso8601(x text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.temporal_part(ontoshell.parse_instant('datetime', x), 'epochMillis')::bigint;

-- A datetime. As in Java, fields that are too large carry over, and text after the pattern's end is ignored.
CREATE OR REPLACE FUNCTION ontoshell.date_from_text(x text, parts text[], zone text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    rest text := x;
    fields jsonb := '{"y": 1970, "M": 1, "d": 1, "D": 1, "H": 0, "m": 0, "s": 0, "S": 0}';
    afternoon boolean := false;
    letter text;
    found text;
    number bigint;
    earliest CONSTANT int := extract(year FROM now()) - 80;
BEGIN
    FOR i IN 1 .. cardinality(parts) LOOP
        letter := left(parts[i], 1);
        IF letter = 'Y' THEN
            PERFORM ontoshell.bad_temporal('Reading a week year, Y, is not supported. Write yyyy for the year.');
        END IF;
        IF letter <> $q$'$q$ THEN rest := ltrim(rest); END IF;
        found := CASE WHEN letter = $q$'$q$ THEN CASE WHEN starts_with(rest, substr(parts[i], 2)) THEN substr(parts[i], 2) END
            ELSE substring(rest COLLATE "C" FROM CASE
                WHEN letter IN ('Z', 'X', 'z') THEN '^(?:(?:GMT)?[+-][0-9]{2}(?::?[0-9]{2})?|Z|UTC|GMT)'
                WHEN letter = 'a' THEN '^[AaPp][Mm]'
                WHEN letter = 'E' OR parts[i] LIKE 'MMM%' THEN '^[A-Za-z]{3,}'
                -- Only its width tells a number from one that follows at once.
                WHEN parts[i + 1] ~ '^(MM?$|[ydDHhmsS])' THEN '^[0-9]{' || length(parts[i]) || '}'
                ELSE '^[0-9]{1,9}' END) END;
        number := CASE WHEN parts[i] LIKE 'MMM%' THEN (
            SELECT n FROM unnest(ontoshell.month_names()) WITH ORDINALITY AS months(name, n)
            WHERE initcap(found COLLATE "C") IN (name, left(name, 3)))
            WHEN strpos('yMdDHhmsS', letter) > 0 THEN found::bigint ELSE 0 END;
        IF found IS NULL OR number IS NULL THEN
            PERFORM ontoshell.bad_temporal(format('%L does not fit the date pattern at %s.', x, CASE
                WHEN letter = $q$'$q$ THEN parts[i] || letter ELSE parts[i] END));
        END IF;
        rest := substr(rest, length(found) + 1);
        IF parts[i] IN ('y', 'yy') AND length(found) = 2 THEN
            number := earliest + (number - earliest % 100 + 100) % 100;
        END IF;
        IF letter IN ('Z', 'X', 'z') THEN zone := coalesce(substring(found FROM '[+-].*'), 'Z'); END IF;
        IF letter = 'a' THEN afternoon := found ILIKE 'p%' AND parts && '{h,hh}'; END IF;
        fields := fields || CASE WHEN letter = 'h' THEN jsonb_build_object('H', CASE number WHEN 12 THEN 0 ELSE number END)
            ELSE jsonb_build_object(letter, number) END;
    END LOOP;
    number := (fields -> 'y')::bigint * 12 + (fields -> 'M')::bigint - 1;
    number := ontoshell.month_start(number / 12, number % 12 + 1) + (fields -> 'd')::bigint + (fields -> 'D')::bigint - 2;
    RETURN ontoshell.seen_from('datetime', ontoshell.utc_of(
        (((number * 24.0 + (fields -> 'H')::bigint + afternoon::int * 12) * 60 + (fields -> 'm')::bigint) * 60
            + (fields -> 's')::bigint) * 1e9 + (fields -> 'S')::bigint * 1e6, zone), zone);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_date_parse(x text, unit text, pattern text, zone text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE RETURN div(
    (ontoshell.date_from_text(nullif(x, ''), ontoshell.date_pattern_parts(pattern), coalesce(nullif(zone, ''), 'Z')) -> 'at')::numeric,
    ontoshell.unit_nanoseconds(unit));

CREATE OR REPLACE FUNCTION ontoshell.apoc_date_convertformat(x text, pattern text, wanted text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.apoc_temporal_format(ontoshell.date_from_text(nullif(x, ''), ontoshell.date_pattern_parts(pattern), 'Z'), wanted);
