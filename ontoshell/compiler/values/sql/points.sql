-- Points: making one, its components, distances and bounding boxes. model/values.py names the same systems.

CREATE OR REPLACE FUNCTION ontoshell.crs_name(srid int) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE srid
    WHEN 4326 THEN 'wgs-84' WHEN 4979 THEN 'wgs-84-3d' WHEN 7203 THEN 'cartesian' WHEN 9157 THEN 'cartesian-3d'
END;

CREATE OR REPLACE FUNCTION ontoshell.is_geographic(point jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN point -> 'srid' IN ('4326', '4979');

CREATE OR REPLACE FUNCTION ontoshell.coordinate(point jsonb, axis int) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (point -> 'xyz' -> axis)::float8;

CREATE OR REPLACE FUNCTION ontoshell.make_point(given jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    fields jsonb := given;
    axes text[];
    xyz float8[] := '{}';
    axis text;
    srid int;
    fault text;
BEGIN
    IF given @? 'strict $.* ? (@ == null)' THEN RETURN NULL; END IF;
    IF given - '{x,y,z,longitude,latitude,height,crs,srid}'::text[] <> '{}' THEN
        fields := (SELECT jsonb_object_agg(lower(key COLLATE "C"), value) FROM jsonb_each(given));
    END IF;
    axes := CASE WHEN fields ?& '{x,y}' THEN '{x,y}' WHEN fields ?& '{longitude,latitude}' THEN '{longitude,latitude}' END;
    IF axes IS NULL THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', 'point() needs x and y, or longitude and latitude.');
    END IF;
    IF fields ?| '{z,height}' THEN axes := axes || CASE WHEN fields ? 'z' THEN 'z' ELSE 'height' END; END IF;
    FOREACH axis IN ARRAY axes LOOP
        xyz := xyz || ontoshell.as_float(fields -> axis, 'point()');
    END LOOP;
    IF fields ?| '{crs,srid}' THEN
        SELECT known INTO srid FROM unnest('{4326,4979,7203,9157}'::int[]) AS known
        WHERE (to_jsonb(known) = fields -> 'srid') IS NOT FALSE
            AND (ontoshell.crs_name(known) = lower(fields ->> 'crs' COLLATE "C")) IS NOT FALSE;
    ELSIF axes[1] = 'x' THEN
        srid := CASE cardinality(xyz) WHEN 2 THEN 7203 ELSE 9157 END;
    ELSE
        srid := CASE cardinality(xyz) WHEN 2 THEN 4326 ELSE 4979 END;
    END IF;
    fault := CASE
        WHEN srid IS NULL THEN
            'knows these as crs or srid: cartesian 7203, cartesian-3d 9157, wgs-84 4326 and wgs-84-3d 4979'
        WHEN (srid IN (4979, 9157)) <> (cardinality(xyz) = 3) THEN
            format('cannot make a %s point of %s coordinates', ontoshell.crs_name(srid), cardinality(xyz))
        WHEN srid > 4979 AND axes[1] <> 'x' THEN 'needs x and y for a cartesian point'
        WHEN NOT ('-Infinity' < ALL (xyz) AND 'Infinity' > ALL (xyz)) THEN 'needs finite coordinates'
        WHEN srid <= 4979 AND abs(xyz[2]) > 90 THEN format('needs a latitude from -90 to 90, but got %s', xyz[2])
    END;
    IF fault IS NOT NULL THEN PERFORM ontoshell.fail('InvalidArgumentValue', format('point() %s.', fault)); END IF;
    IF srid <= 4979 AND abs(xyz[1]) > 180 THEN
        xyz[1] := xyz[1] - sign(xyz[1]) * 360 * ceil((abs(xyz[1]) - 180) / 360);
    END IF;
    RETURN jsonb_build_object(E'\x01', 'point', 'srid', srid, 'xyz',
        jsonb_build_array(ontoshell.from_float(xyz[1]), ontoshell.from_float(xyz[2]))
        || coalesce(ontoshell.from_float(xyz[3]), '[]'));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.point_part(point jsonb, key text) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
DECLARE
    name CONSTANT text := lower(key COLLATE "C");
    axes CONSTANT text[] := CASE WHEN ontoshell.is_geographic(point)
        THEN '{x,y,z,longitude,latitude,height}' ELSE '{x,y,z}' END;
    crs CONSTANT text := ontoshell.crs_name((point -> 'srid')::int);
BEGIN
    RETURN coalesce(
        CASE name WHEN 'srid' THEN point -> 'srid' WHEN 'crs' THEN to_jsonb(crs)
                  ELSE point -> 'xyz' -> ((array_position(axes, name) - 1) % 3) END,
        ontoshell.fail('InvalidArgumentValue', format('A %s point has no %s.', crs, key)));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.point_text(point jsonb) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    RETURN format('point({x: %s, y: %s, %scrs: %L})',
        ontoshell.text_of(point -> 'xyz' -> 0), ontoshell.text_of(point -> 'xyz' -> 1),
        'z: ' || ontoshell.text_of(point -> 'xyz' -> 2) || ', ', ontoshell.crs_name((point -> 'srid')::int));
END $$;

-- On the Earth it is in metres: by the haversine formula, at the mean height of the two points.
CREATE OR REPLACE FUNCTION ontoshell.point_distance(a jsonb, b jsonb) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    radius CONSTANT float8 := 6378140;
    dx float8;
    dy float8;
    dz float8;
    haversine float8;
BEGIN
    IF (ontoshell.tag(a) = 'point' AND ontoshell.tag(b) = 'point' AND a -> 'srid' = b -> 'srid') IS NOT TRUE THEN
        RETURN NULL;
    END IF;
    dz := coalesce(ontoshell.coordinate(b, 2) - ontoshell.coordinate(a, 2), 0);
    IF NOT ontoshell.is_geographic(a) THEN
        dx := ontoshell.coordinate(b, 0) - ontoshell.coordinate(a, 0);
        dy := ontoshell.coordinate(b, 1) - ontoshell.coordinate(a, 1);
        RETURN sqrt(dx * dx + dy * dy + dz * dz);
    END IF;
    dx := sin((radians(ontoshell.coordinate(b, 0)) - radians(ontoshell.coordinate(a, 0))) / 2);
    dy := sin((radians(ontoshell.coordinate(b, 1)) - radians(ontoshell.coordinate(a, 1))) / 2);
    haversine := least(1, dy * dy
        + cos(radians(ontoshell.coordinate(a, 1))) * cos(radians(ontoshell.coordinate(b, 1))) * (dx * dx));
    dx := 2 * atan2(sqrt(haversine), sqrt(1 - haversine))
        * (radius + coalesce((ontoshell.coordinate(a, 2) + ontoshell.coordinate(b, 2)) / 2, 0));
    RETURN CASE WHEN dz = 0 THEN dx ELSE sqrt(dx * dx + dz * dz) END;
END $$;

-- A box on the Earth whose western edge is east of its eastern one crosses the 180th meridian.
CREATE OR REPLACE FUNCTION ontoshell.within_box(point jsonb, low jsonb, high jsonb) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    inside boolean := true;
    above boolean;
    below boolean;
BEGIN
    IF ('point' = ALL (ARRAY[ontoshell.tag(point), ontoshell.tag(low), ontoshell.tag(high)])
        AND point -> 'srid' = ALL (ARRAY[low -> 'srid', high -> 'srid'])) IS NOT TRUE THEN
        RETURN NULL;
    END IF;
    FOR axis IN 0 .. jsonb_array_length(point -> 'xyz') - 1 LOOP
        above := point -> 'xyz' -> axis >= low -> 'xyz' -> axis;
        below := point -> 'xyz' -> axis <= high -> 'xyz' -> axis;
        inside := inside AND CASE
            WHEN axis = 0 AND ontoshell.is_geographic(point) AND low -> 'xyz' -> 0 > high -> 'xyz' -> 0
            THEN above OR below ELSE above AND below END;
    END LOOP;
    RETURN inside;
END $$;

-- The release that wrote storage format 1 could not read a point back.
CREATE OR REPLACE FUNCTION ontoshell.require_stored_points() RETURNS void
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 5 AS $$
BEGIN
    IF to_regclass('ontoshell.format') IS NOT NULL AND to_regclass('ontoshell.observation') IS NULL THEN
        PERFORM ontoshell.fail('Unsupported', 'A point as a property needs storage format 2, and this database is '
            || 'in format 1. `ontoshell init DSN` upgrades it, after which earlier releases cannot open it.');
    END IF;
END $$;
