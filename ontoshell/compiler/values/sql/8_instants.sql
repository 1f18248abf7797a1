-- Making dates, times and datetimes from maps, text and each other, and truncating them.
-- The keys of a map of fields are in lower case here.

CREATE OR REPLACE FUNCTION ontoshell.lower_keys(map jsonb) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE COST 10
RETURN (SELECT coalesce(jsonb_object_agg(lower(key COLLATE "C"), value), '{}') FROM jsonb_each(map));

-- A field's value. If it is not given, `otherwise` is, cut down to `high`.
CREATE OR REPLACE FUNCTION ontoshell.field(fields jsonb, name text, low bigint, high bigint, otherwise bigint)
RETURNS bigint LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 3 AS $$
DECLARE
    given bigint := ontoshell.as_integer(fields -> name, 'the field ' || name);
BEGIN
    IF given NOT BETWEEN low AND high THEN
        PERFORM ontoshell.bad_temporal(format('The %s must be from %s to %s, but it is %s.', name, low, high, given));
    END IF;
    RETURN coalesce(given, least(coalesce(otherwise, low), high));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.require_field(fields jsonb, needed text, VARIADIC needing text[]) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 2 AS $$
BEGIN
    IF fields ?| needing AND NOT fields ? needed THEN
        PERFORM ontoshell.bad_temporal(format('The %s must be given too, when a smaller unit is.', needed));
    END IF;
    RETURN fields;
END $$;

-- What is not given comes from the day `base`, if that is not NULL.
CREATE OR REPLACE FUNCTION ontoshell.day_from_fields(fields jsonb, base bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 10 AS $$
DECLARE
    by_week boolean := fields ?| '{week,dayofweek}';
    by_quarter boolean := fields ?| '{quarter,dayofquarter}';
    year bigint := ontoshell.field(fields, 'year', -999999999, 999999999,
                                   ontoshell.day_part(base, CASE WHEN by_week THEN 'weekyear' ELSE 'year' END));
    month bigint := 1;
    months int := 12;
    start bigint;
    day_field text := 'ordinalday';
BEGIN
    IF by_week::int + by_quarter::int + (fields ? 'ordinalday')::int + (fields ?| '{month,day}')::int > 1 THEN
        PERFORM ontoshell.bad_temporal('Give a date by only one of month, week, quarter and ordinalDay.');
    END IF;
    IF base IS NULL THEN
        IF NOT fields ? 'year' THEN PERFORM ontoshell.bad_temporal('The year must be given.'); END IF;
        fields := ontoshell.require_field(ontoshell.require_field(ontoshell.require_field(
            fields, 'month', 'day'), 'week', 'dayofweek'), 'quarter', 'dayofquarter');
    END IF;
    IF by_week THEN
        start := ontoshell.week_year_start(year);
        RETURN start - 8 + ontoshell.field(fields, 'dayofweek', 1, 7, ontoshell.day_part(base, 'dayofweek'))
            + 7 * ontoshell.field(fields, 'week', 1, (ontoshell.week_year_start(year + 1) - start) / 7,
                                  ontoshell.day_part(base, 'week'));
    ELSIF by_quarter THEN
        month := 3 * ontoshell.field(fields, 'quarter', 1, 4, ontoshell.day_part(base, 'quarter')) - 2;
        months := 3;
        day_field := 'dayofquarter';
    ELSIF NOT fields ? 'ordinalday' THEN
        month := ontoshell.field(fields, 'month', 1, 12, ontoshell.day_part(base, 'month'));
        months := 1;
        day_field := 'day';
    END IF;
    start := ontoshell.month_start(year, month);
    RETURN start - 1 + ontoshell.field(
        fields, day_field, 1, ontoshell.month_start(year, month + months) - start, ontoshell.day_part(base, day_field));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.clock_from_fields(fields jsonb, base bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 10 AS $$
DECLARE
    fraction bigint := coalesce(base % 1000000000, 0);
BEGIN
    IF base IS NULL THEN
        fields := ontoshell.require_field(ontoshell.require_field(ontoshell.require_field(
            fields, 'second', 'millisecond', 'microsecond', 'nanosecond'), 'minute', 'second'), 'hour', 'minute');
    END IF;
    IF fields ?| '{millisecond,microsecond,nanosecond}' THEN
        fraction := 1000000 * ontoshell.field(fields, 'millisecond', 0, 999, 0)
            + 1000 * ontoshell.field(fields, 'microsecond', 0,
                                     CASE WHEN fields ? 'millisecond' THEN 999 ELSE 999999 END, 0)
            + ontoshell.field(fields, 'nanosecond', 0, CASE
                WHEN fields ? 'microsecond' THEN 999 WHEN fields ? 'millisecond' THEN 999999 ELSE 999999999 END, 0);
    END IF;
    RETURN fraction + 1000000000 * (3600 * ontoshell.field(fields, 'hour', 0, 23, base / 3600000000000)
                                    + 60 * ontoshell.field(fields, 'minute', 0, 59, base / 60000000000 % 60)
                                    + ontoshell.field(fields, 'second', 0, 59, base / 1000000000 % 60));
END $$;

-- The value of this kind where a clock in this zone shows `local`. A time has no date to tell a named zone's
-- offset by, so it takes today's.
CREATE OR REPLACE FUNCTION ontoshell.placed(kind text, local numeric, zone text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
BEGIN
    RETURN CASE kind
        WHEN 'datetime' THEN ontoshell.seen_from(kind, ontoshell.utc_of(local, zone), zone)
        WHEN 'time' THEN
            ontoshell.instant(kind, local, ontoshell.offset_at(zone, extract(epoch FROM statement_timestamp()) * 1e9))
        ELSE ontoshell.instant(kind, local)
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.instant_from_fields(kind text, fields jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 20 AS $$
DECLARE
    unknown jsonb := fields;
    epoch jsonb := ontoshell.from_epoch(coalesce(
        ontoshell.as_integer(fields -> 'epochseconds', 'the field epochSeconds') * 1e9,
        ontoshell.as_integer(fields -> 'epochmillis', 'the field epochMillis') * 1e6));
    dated jsonb := coalesce(fields -> 'date', fields -> 'datetime', epoch);
    timed jsonb := coalesce(fields -> 'time', fields -> 'datetime', epoch);
    zone text := ontoshell.given_zone(fields -> 'timezone');
    local numeric := 0;
    off int;
BEGIN
    IF ontoshell.has_date(kind) THEN
        unknown := unknown - '{date,datetime,year,month,day,week,dayofweek,quarter,dayofquarter,ordinalday}'::text[];
        IF dated IS NOT NULL AND NOT ontoshell.has_date(ontoshell.tag(dated)) THEN
            RETURN ontoshell.mismatch(dated, 'a value that has a date', kind || '()');
        END IF;
        local := 86400e9 * ontoshell.day_from_fields(fields, ontoshell.day_of(ontoshell.local_of(dated)));
    END IF;
    IF ontoshell.has_clock(kind) THEN
        unknown := unknown - '{time,datetime,hour,minute,second,millisecond,microsecond,nanosecond}'::text[];
        IF timed IS NOT NULL AND NOT ontoshell.has_clock(ontoshell.tag(timed)) THEN
            RETURN ontoshell.mismatch(timed, 'a value that has a time', kind || '()');
        END IF;
        local := local + ontoshell.clock_from_fields(fields, ontoshell.clock_of(ontoshell.local_of(timed)));
    END IF;
    unknown := unknown - CASE kind WHEN 'datetime' THEN '{timezone,epochseconds,epochmillis}'
                                   WHEN 'time' THEN '{timezone}' ELSE '{}' END::text[];
    IF unknown <> '{}' THEN
        PERFORM ontoshell.bad_temporal(format('A %s has no field named %s.', kind, ontoshell.keys(unknown) ->> 0));
    END IF;
    IF kind NOT IN ('time', 'datetime') OR timed -> 'off' IS NULL THEN
        RETURN ontoshell.placed(kind, local, coalesce(zone, 'Z'));
    END IF;
    -- The time came with a zone of its own, so another zone shows the same instant.
    IF kind = 'time' THEN
        off := coalesce(ontoshell.placed(kind, 0, zone) -> 'off', timed -> 'off');
        RETURN ontoshell.instant(kind, local + (off - (timed -> 'off')::int) * 1e9, off);
    END IF;
    RETURN ontoshell.seen_from(kind, ontoshell.utc_of(local, ontoshell.zone_of(timed), (timed -> 'off')::int),
                               coalesce(zone, ontoshell.zone_of(timed)));
END $$;

-- The next two read ISO 8601, and give NULL for text of another shape. Captures are slow in PostgreSQL's
-- regular expressions, so these only tell the shape.

CREATE OR REPLACE FUNCTION ontoshell.parse_day(x text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    year text := CASE WHEN left(x, 1) IN ('+', '-') THEN left(x, 1) || split_part(substr(x, 2), '-', 1)
                      ELSE left(x, 4) END;
    rest text COLLATE "C" := substr(x, length(year) + 1);
    digits text := translate(rest, '-WQ', '');
    fields jsonb;
BEGIN
    -- The usual form, with a day that its month has in every year.
    IF x COLLATE "C" ~ '^[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$'
       AND rest !~ '^-(02-(29|30)|(0[2469]|11)-31)' THEN
        RETURN make_date(year::int, left(digits, 2)::int, right(digits, 2)::int) - make_date(1970, 1, 1);
    END IF;
    IF year COLLATE "C" !~ '^([0-9]{4}|[+-][0-9]{1,9})$' THEN RETURN NULL; END IF;
    fields := CASE
        WHEN rest ~ '^(-[0-9]{1,2}-[0-9]{1,2})$' THEN
            jsonb_build_object('month', split_part(rest, '-', 2)::int, 'day', split_part(rest, '-', 3)::int)
        WHEN rest ~ '^(-[0-9]{1,2}|[0-9]{2}|[0-9]{4}|)$' THEN
            jsonb_build_object('month', nullif(left(digits, 2), '')::int, 'day', nullif(substr(digits, 3), '')::int)
        WHEN rest ~ '^-?[0-9]{3}$' THEN jsonb_build_object('ordinalday', digits::int)
        WHEN rest ~ '^-?W[0-9]{2}(-?[0-9])?$' THEN
            jsonb_build_object('week', left(digits, 2)::int, 'dayofweek', nullif(substr(digits, 3), '')::int)
        WHEN rest ~ '^-?Q[0-9](-?[0-9]{2})?$' THEN
            jsonb_build_object('quarter', left(digits, 1)::int, 'dayofquarter', nullif(substr(digits, 2), '')::int)
    END;
    IF fields IS NULL THEN RETURN NULL; END IF;
    RETURN ontoshell.day_from_fields(jsonb_strip_nulls(fields) || jsonb_build_object('year', year::int), NULL);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.parse_clock(x text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    digits text := rpad(translate(CASE WHEN substr(x, 2, 1) = ':' THEN '0' || x ELSE x END, ':.,', ''), 15, '0');
    hour int;
    minute int;
    second int;
BEGIN
    IF x COLLATE "C" !~ '^([0-9]{2}|[0-9](?=:))(:?[0-9]{2}(:?[0-9]{2}([.,][0-9]{1,9})?)?)?$' THEN RETURN NULL; END IF;
    hour := left(digits, 2);
    minute := substr(digits, 3, 2);
    second := substr(digits, 5, 2);
    RETURN right(digits, 9)::int + CASE
        WHEN hour < 24 AND minute < 60 AND second < 60 THEN (hour * 3600 + minute * 60 + second) * 1000000000::bigint
        ELSE ontoshell.clock_from_fields(jsonb_build_object('hour', hour, 'minute', minute, 'second', second), 0)
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.parse_instant(kind text, x text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 20 AS $$
DECLARE
    local numeric := 0;
    rest text := x;
    clock text;
    zone text;
    utc numeric;
BEGIN
    IF kind IN ('time', 'datetime') AND rest LIKE '%[%]' THEN
        zone := left(substr(rest, strpos(rest, '[') + 1), -1);
        rest := split_part(rest, '[', 1);
    END IF;
    IF ontoshell.has_date(kind) THEN
        local := 86400e9 * ontoshell.parse_day(split_part(rest, 'T', 1));
        rest := substr(rest, length(split_part(rest, 'T', 1)) + 1);
    END IF;
    IF ontoshell.has_clock(kind) AND (rest <> '' OR NOT ontoshell.has_date(kind)) THEN
        IF rest LIKE 'T%' THEN rest := substr(rest, 2); END IF;
        clock := split_part(translate(rest, '+-', 'ZZ'), 'Z', 1);
        local := local + ontoshell.parse_clock(clock);
        rest := substr(rest, length(clock) + 1);
    END IF;
    IF local IS NULL OR rest <> '' AND kind NOT IN ('time', 'datetime') THEN
        RETURN ontoshell.bad_temporal(format('%L cannot be read as a %s. Write it like %L.', left(x, 60), kind,
                                             ontoshell.instant(kind, 1437514832e9, 3600) ->> 'text'));
    END IF;
    IF zone IS NULL OR rest = '' OR kind = 'time' THEN
        RETURN ontoshell.placed(kind, local, coalesce(nullif(rest, ''), zone, 'Z'));
    END IF;
    utc := ontoshell.utc_of(local, rest);
    IF ontoshell.offset_at(zone, utc) <> ontoshell.offset_at(rest, utc) THEN
        PERFORM ontoshell.bad_temporal(format('In %L, the offset is not that of %s at that time.', x, zone));
    END IF;
    RETURN ontoshell.seen_from(kind, utc, zone);
END $$;

-- date(x) and its kin. It reads the clock only for a map that holds just a zone, and for a time in a named
-- zone. `temporal` is for arguments that are known to be neither, so that it can be worked out when planned.
CREATE OR REPLACE FUNCTION ontoshell.temporal_or_now(kind text, x jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 30 AS $$
BEGIN
    CASE ontoshell.type_of(x)
    WHEN kind THEN RETURN x;
    WHEN 'string' THEN RETURN ontoshell.parse_instant(kind, x #>> '{}');
    WHEN 'map' THEN
        x := ontoshell.lower_keys(x);
        IF x = '{}' THEN RETURN ontoshell.bad_temporal(format('%s() needs at least one field.', kind)); END IF;
        IF x - 'timezone' = '{}' THEN RETURN ontoshell.temporal_now(kind, statement_timestamp(), x); END IF;
        RETURN ontoshell.instant_from_fields(kind, x);
    WHEN 'date' THEN
        RETURN ontoshell.instant_from_fields(
            kind, jsonb_build_object(CASE WHEN ontoshell.has_date(kind) THEN 'date' ELSE 'time' END, x));
    WHEN 'localtime', 'time', 'localdatetime', 'datetime' THEN
        RETURN ontoshell.instant_from_fields(kind, jsonb_build_object('datetime', x));
    ELSE RETURN ontoshell.mismatch(x, 'a string, a map, a date or a time', kind || '()');
    END CASE;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.temporal(kind text, x jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 30 AS $$
BEGIN
    RETURN ontoshell.temporal_or_now(kind, x);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.temporal_truncate(kind text, unit text, x jsonb, fields jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 30 AS $$
DECLARE
    lengths CONSTANT jsonb := '{"day": 86400e9, "hour": 3600e9, "minute": 60e9, "second": 1e9,
                                "millisecond": 1e6, "microsecond": 1e3}';
    years CONSTANT jsonb := '{"millennium": 1000, "century": 100, "decade": 10, "year": 1}';
    given text := ontoshell.tag(x);
    local numeric;
    day bigint;
BEGIN
    IF NOT (ontoshell.has_date(given) OR ontoshell.has_clock(given) AND NOT ontoshell.has_date(kind))
       OR given = 'date' AND NOT ontoshell.has_date(kind) THEN
        RETURN ontoshell.mismatch(x, CASE WHEN ontoshell.has_date(kind) THEN 'a value that has a date'
                                          ELSE 'a value that has a time' END, kind || '.truncate()');
    END IF;
    unit := lower(unit COLLATE "C");
    local := ontoshell.local_of(x);
    day := ontoshell.day_of(local);
    local := CASE
        WHEN unit = 'day' OR lengths ? unit AND ontoshell.has_clock(kind) THEN
            local - ontoshell.floor_mod(local, (lengths -> unit)::numeric)
        WHEN NOT ontoshell.has_date(kind) THEN NULL
        WHEN years ? unit THEN 86400e9 * ontoshell.month_start(
            ontoshell.day_part(day, 'year') / (years -> unit)::int * (years -> unit)::int, 1)
        WHEN unit = 'weekyear' THEN 86400e9 * ontoshell.week_year_start(ontoshell.day_part(day, unit))
        WHEN unit IN ('quarter', 'week') THEN 86400e9 * (day + 1 - ontoshell.day_part(day, 'dayof' || unit))
        WHEN unit = 'month' THEN 86400e9 * (day + 1 - ontoshell.day_part(day, 'day'))
    END;
    IF local IS NULL THEN
        RETURN ontoshell.bad_temporal(format('A %s cannot be truncated to %L.', kind, unit));
    END IF;
    IF fields = '{}' AND kind NOT IN ('time', 'datetime') THEN RETURN ontoshell.instant(kind, local); END IF;
    IF fields = '{}' AND kind = 'datetime' AND given = kind THEN
        RETURN ontoshell.seen_from(
            kind, ontoshell.utc_of(local, ontoshell.zone_of(x), (x -> 'off')::int), ontoshell.zone_of(x));
    END IF;
    RETURN ontoshell.instant_from_fields(kind, jsonb_strip_nulls(jsonb_build_object(
        'datetime', ontoshell.instant('localdatetime', local),
        'millisecond', CASE WHEN unit IN ('millisecond', 'microsecond')
                            THEN ontoshell.clock_of(local) / 1000000 % 1000 END,
        'microsecond', CASE WHEN unit = 'microsecond' THEN ontoshell.clock_of(local) / 1000 % 1000 END,
        'timezone', CASE kind WHEN 'datetime' THEN ontoshell.zone_of(x)
                              WHEN 'time' THEN ontoshell.offset_text((x -> 'off')::int) END
    )) || ontoshell.lower_keys(fields));
END $$;

-- A write is several SQL statements, so it stops this clock for them with the setting.
CREATE OR REPLACE FUNCTION ontoshell.statement_start() RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE RETURN coalesce(
    to_timestamp(nullif(current_setting('ontoshell.statement_start', true), '')::float8), statement_timestamp());
