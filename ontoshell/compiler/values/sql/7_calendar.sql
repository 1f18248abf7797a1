-- Days, clocks and zones: what a date, time or datetime is made of.
--
-- PostgreSQL's own types have neither nanoseconds nor Cypher's range of years. So a "local" is a count of
-- nanoseconds from 1970-01-01T00:00 on the wall clock, and a "day" is a count of days from then. The calendar
-- repeats every 400 years, which lets PostgreSQL's dates from 2000 to 2399 stand in for all others.

CREATE OR REPLACE FUNCTION ontoshell.floor_mod(a numeric, b numeric) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (a % b + b) % b;

CREATE OR REPLACE FUNCTION ontoshell.floor_div(a numeric, b numeric) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2 AS $$
BEGIN
    RETURN div(CASE WHEN a < 0 THEN a - b + 1 ELSE a END, b);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.day_of(local numeric) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ontoshell.floor_div(local, 86400e9);

CREATE OR REPLACE FUNCTION ontoshell.clock_of(local numeric) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ontoshell.floor_mod(local, 86400e9);

CREATE OR REPLACE FUNCTION ontoshell.local_of(x jsonb) RETURNS numeric
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (x -> 'at')::numeric + coalesce((x -> 'off')::numeric, 0) * 1e9;

CREATE OR REPLACE FUNCTION ontoshell.has_date(kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN coalesce(kind IN ('date', 'localdatetime', 'datetime'), false);

CREATE OR REPLACE FUNCTION ontoshell.has_clock(kind text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(kind IN ('localtime', 'time', 'localdatetime', 'datetime'), false);

CREATE OR REPLACE FUNCTION ontoshell.bad_temporal(message text) RETURNS jsonb
LANGUAGE sql VOLATILE PARALLEL SAFE RETURN ontoshell.fail('InvalidArgumentValue', message);

-- The month may lie outside 1 to 12.
CREATE OR REPLACE FUNCTION ontoshell.month_start(year bigint, month bigint) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
DECLARE
    months bigint := (year - 2000) * 12 + month - 1;
    in_cycle int := (months % 4800 + 4800) % 4800;
BEGIN
    RETURN make_date(2000 + in_cycle / 12, in_cycle % 12 + 1, 1) - make_date(1970, 1, 1)
        + (months - in_cycle) / 4800 * 146097;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.stand_in(day bigint) RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN make_date(2000, 1, 1) + (((day - 10957) % 146097 + 146097) % 146097)::int;

-- NULL if there is no part of that name, which is in lower case.
CREATE OR REPLACE FUNCTION ontoshell.day_part(day bigint, part text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
DECLARE
    date date := ontoshell.stand_in(day);
    years bigint := (day - (date - make_date(1970, 1, 1))) / 146097 * 400;
BEGIN
    RETURN CASE
        WHEN part = 'year' THEN extract(year FROM date) + years
        WHEN part = 'month' THEN extract(month FROM date)
        WHEN part = 'day' THEN extract(day FROM date)
        WHEN part = 'quarter' THEN extract(quarter FROM date)
        WHEN part = 'week' THEN extract(week FROM date)
        WHEN part = 'weekyear' THEN extract(isoyear FROM date) + years
        WHEN part = 'ordinalday' THEN extract(doy FROM date)
        WHEN part IN ('dayofweek', 'weekday') THEN extract(isodow FROM date)
        WHEN part IN ('dayofquarter', 'quarterday') THEN date - date_trunc('quarter', date::timestamp)::date + 1
    END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.week_year_start(year bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 5
RETURN ontoshell.month_start(year, 1) + 4 - ontoshell.day_part(ontoshell.month_start(year, 1) + 3, 'dayofweek');

-- A day that the new month lacks becomes its last.
CREATE OR REPLACE FUNCTION ontoshell.add_months(local numeric, months bigint) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    day bigint;
    year bigint;
    month bigint;
BEGIN
    IF months = 0 THEN RETURN local; END IF;
    day := ontoshell.day_of(local);
    year := ontoshell.day_part(day, 'year');
    month := ontoshell.day_part(day, 'month') + months;
    RETURN local + 86400e9 * (least(ontoshell.month_start(year, month) + ontoshell.day_part(day, 'day'),
                                    ontoshell.month_start(year, month + 1)) - 1 - day);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.day_text(day bigint) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
DECLARE
    year bigint;
BEGIN
    IF day BETWEEN -719162 AND 2932896 THEN  -- the years 1 to 9999
        RETURN to_char((make_date(1970, 1, 1) + day::int)::timestamp, 'YYYY-MM-DD');
    END IF;
    year := ontoshell.day_part(day, 'year');
    IF abs(year) > 999999999 THEN
        PERFORM ontoshell.fail('NumberOutOfRange', 'A year must be from -999,999,999 to 999,999,999.');
    END IF;
    RETURN concat(CASE WHEN year < 0 THEN '-' WHEN year > 9999 THEN '+' END, to_char(abs(year), 'FM999990000'),
                  to_char(ontoshell.stand_in(day)::timestamp, '-MM-DD'));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.clock_text(clock bigint) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    RETURN left(to_char(make_interval(secs => clock / 1000000000), 'HH24:MI:SS.')
                    || lpad((clock % 1000000000)::text, 9, '0'),
                CASE WHEN clock % 60000000000 = 0 THEN 5 WHEN clock % 1000000000 = 0 THEN 8
                     WHEN clock % 1000000 = 0 THEN 12 WHEN clock % 1000 = 0 THEN 15 ELSE 18 END);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.offset_text(seconds int) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE WHEN seconds = 0 THEN 'Z'
    ELSE CASE WHEN seconds < 0 THEN '-' ELSE '+' END || ontoshell.clock_text(abs(seconds) * 1000000000::bigint) END;

-- A "zone" is an offset such as +01:00, or a name such as Europe/Stockholm. NULL for a value without one.
CREATE OR REPLACE FUNCTION ontoshell.zone_of(x jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(nullif(x ->> 'zone', ''), ontoshell.offset_text((x -> 'off')::int));

-- Neo4j's manual writes 'America/Los Angeles'.
CREATE OR REPLACE FUNCTION ontoshell.given_zone(x jsonb) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN replace(ontoshell.as_string(x, 'a time zone'), ' ', '_');

CREATE OR REPLACE FUNCTION ontoshell.is_named(zone text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN left(zone, 1) NOT IN ('+', '-') AND zone <> 'Z';

-- A zone's name as the time zone database spells it, so that letter case makes no second value.
CREATE OR REPLACE FUNCTION ontoshell.zone_name(zone text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    name text := initcap(zone COLLATE "C");
    word text;
BEGIN
    IF name COLLATE "C" ~ '^(Utc|Uct|Gmt.*|Gb|Nz|Nz-Chat|Prc|Roc|Rok|W-Su|[CEMW]et|...[0-9]...)$' THEN
        RETURN upper(name COLLATE "C");
    END IF;
    FOREACH word IN ARRAY '{US/,GB-,/UTC,/UCT,/GMT,/ACT,/LHI,/NSW,_of_,_es_,-au-,McMurdo,DumontDUrville,ComodRivadavia,
                            DeNoronha,EasterIsland,BajaNorte,BajaSur,Knox_IN}'::text[] LOOP
        name := replace(name, initcap(word COLLATE "C"), word);
    END LOOP;
    RETURN name;
END $$;

-- The zone that a name without a slash stands for. PostgreSQL would take CET for an offset that has no summer.
CREATE OR REPLACE FUNCTION ontoshell.linked_zone(zone text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN '{
    "utc": "Etc/UTC", "uct": "Etc/UTC", "universal": "Etc/UTC", "zulu": "Etc/UTC", "gmt": "Etc/UTC",
    "gmt0": "Etc/UTC", "greenwich": "Etc/UTC", "cet": "Europe/Brussels", "met": "Europe/Brussels",
    "eet": "Europe/Athens", "wet": "Europe/Lisbon", "est5edt": "America/New_York", "cst6cdt": "America/Chicago",
    "mst7mdt": "America/Denver", "pst8pdt": "America/Los_Angeles", "cuba": "America/Havana", "egypt": "Africa/Cairo",
    "eire": "Europe/Dublin", "gb": "Europe/London", "gb-eire": "Europe/London", "hongkong": "Asia/Hong_Kong",
    "iceland": "Atlantic/Reykjavik", "iran": "Asia/Tehran", "israel": "Asia/Jerusalem", "jamaica": "America/Jamaica",
    "japan": "Asia/Tokyo", "kwajalein": "Pacific/Kwajalein", "libya": "Africa/Tripoli", "navajo": "America/Denver",
    "nz": "Pacific/Auckland", "nz-chat": "Pacific/Chatham", "poland": "Europe/Warsaw", "portugal": "Europe/Lisbon",
    "prc": "Asia/Shanghai", "roc": "Asia/Taipei", "rok": "Asia/Seoul", "singapore": "Asia/Singapore",
    "turkey": "Europe/Istanbul", "w-su": "Europe/Moscow"}'::jsonb ->> lower(zone COLLATE "C");

-- The zone's offset in seconds at an instant.
CREATE OR REPLACE FUNCTION ontoshell.offset_at(zone text, utc numeric) RETURNS int
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    digits text;
    seconds numeric;
BEGIN
    IF zone IN ('Z', 'UTC', 'GMT') THEN RETURN 0; END IF;
    IF zone COLLATE "C" ~ '^[+-](0[0-9]|1[0-8])(:?[0-5][0-9]){0,2}$' THEN
        digits := rpad(translate(zone, '+-:', ''), 6, '0');
        RETURN (left(zone, 1) || '1')::int
            * (left(digits, 2)::int * 3600 + substr(digits, 3, 2)::int * 60 + right(digits, 2)::int);
    END IF;
    -- PostgreSQL would also take abbreviations and POSIX rules, but read them otherwise than Cypher does.
    zone := coalesce(ontoshell.linked_zone(zone), zone);
    IF zone COLLATE "C" !~* '^([a-z]+(/[a-z_-]+)+|Etc/GMT[+-]?[0-9]{1,2})$' THEN
        PERFORM ontoshell.bad_temporal(format(
            '%L is not a time zone. Use an offset such as ''+01:00'', or a name such as ''Europe/Stockholm''.', zone));
    END IF;
    seconds := greatest(ontoshell.floor_div(utc, 1e9), -1e11);
    IF seconds > 1e11 THEN seconds := 1e11 + (seconds - 1e11) % (146097 * 86400.0); END IF;
    RETURN extract(epoch FROM to_timestamp(seconds) AT TIME ZONE zone) - seconds;
END $$;

-- The value of this kind at a wall-clock time. What the kind lacks is ignored.
CREATE OR REPLACE FUNCTION ontoshell.instant(kind text, local numeric, off int DEFAULT 0, zone text DEFAULT 'Z')
RETURNS jsonb LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    clock bigint := ontoshell.clock_of(local);
    shown text := CASE
        WHEN kind = 'date' THEN ontoshell.day_text(ontoshell.day_of(local))
        WHEN ontoshell.has_date(kind) THEN
            ontoshell.day_text(ontoshell.day_of(local)) || 'T' || ontoshell.clock_text(clock)
        ELSE ontoshell.clock_text(clock)
    END;
BEGIN
    local := trunc(CASE WHEN kind = 'date' THEN local - clock WHEN ontoshell.has_date(kind) THEN local ELSE clock END);
    IF kind NOT IN ('time', 'datetime') THEN
        RETURN jsonb_build_object(E'\x01', kind, 'at', local, 'text', shown);
    END IF;
    zone := CASE WHEN kind = 'datetime' AND ontoshell.is_named(zone) THEN ontoshell.zone_name(zone) END;
    RETURN jsonb_build_object(E'\x01', kind, 'at', local - off * 1e9, 'off', off, 'zone', coalesce(zone, ''),
                              'text', concat(shown, ontoshell.offset_text(off), '[' || zone || ']'));
END $$;

-- The value that a clock in this zone shows at an instant.
CREATE OR REPLACE FUNCTION ontoshell.seen_from(kind text, utc numeric, zone text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    off int := ontoshell.offset_at(zone, utc);
BEGIN
    RETURN ontoshell.instant(kind, utc + off * 1e9, off, zone);
END $$;

-- The instant at which a clock in this zone shows `local`. Of two, the one with the preferred offset, or else
-- the earlier. A time that the clocks skip is moved on by the length of the gap.
CREATE OR REPLACE FUNCTION ontoshell.utc_of(local numeric, zone text, preferred int DEFAULT NULL) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 10 AS $$
DECLARE
    before int := ontoshell.offset_at(zone, local - 86400e9);
    off int;
BEGIN
    IF ontoshell.is_named(zone) THEN
        FOREACH off IN ARRAY ARRAY[preferred, before, ontoshell.offset_at(zone, local + 86400e9)] LOOP
            IF ontoshell.offset_at(zone, local - off * 1e9) = off THEN RETURN local - off * 1e9; END IF;
        END LOOP;
    END IF;
    RETURN local - before * 1e9;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.from_epoch(utc numeric) RETURNS jsonb
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ontoshell.instant('datetime', utc);

CREATE OR REPLACE FUNCTION ontoshell.temporal_now(kind text, now timestamptz, zone jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20 AS $$
BEGIN
    RETURN ontoshell.seen_from(kind, extract(epoch FROM now) * 1e9,
                               ontoshell.given_zone(coalesce(zone -> 'timezone', zone)));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.temporal_part(x jsonb, key text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    kind text := ontoshell.tag(x);
    part text := lower(key COLLATE "C");
    clock bigint;
    answer jsonb;
BEGIN
    IF kind = 'duration' THEN
        answer := to_jsonb(ontoshell.duration_part(x, part));
    ELSIF ontoshell.has_date(kind) THEN
        answer := to_jsonb(ontoshell.day_part(ontoshell.day_of(ontoshell.local_of(x)), part));
    END IF;
    IF answer IS NULL AND ontoshell.has_clock(kind) THEN
        clock := ontoshell.clock_of(ontoshell.local_of(x));
        answer := CASE part
            WHEN 'hour' THEN to_jsonb(clock / 3600000000000)
            WHEN 'minute' THEN to_jsonb(clock / 60000000000 % 60)
            WHEN 'second' THEN to_jsonb(clock / 1000000000 % 60)
            WHEN 'millisecond' THEN to_jsonb(clock % 1000000000 / 1000000)
            WHEN 'microsecond' THEN to_jsonb(clock % 1000000000 / 1000)
            WHEN 'nanosecond' THEN to_jsonb(clock % 1000000000)
            WHEN 'timezone' THEN to_jsonb(ontoshell.zone_of(x))
            WHEN 'offset' THEN to_jsonb(ontoshell.offset_text((x -> 'off')::int))
            WHEN 'offsetminutes' THEN to_jsonb((x -> 'off')::int / 60)
            WHEN 'offsetseconds' THEN x -> 'off'
        END;
    END IF;
    IF kind = 'datetime' AND part IN ('epochseconds', 'epochmillis') THEN
        answer := to_jsonb(ontoshell.floor_div(
            (x -> 'at')::numeric, CASE part WHEN 'epochseconds' THEN 1e9 ELSE 1e6 END)::bigint);
    END IF;
    RETURN coalesce(answer, ontoshell.bad_temporal(format('A %s has no part named %s.', kind, key)));
END $$;
