-- apoc.coll. Each apoc_ function takes the arguments of grammar/apoc_functions.json, in their SQL types.

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_toset(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.distinct_list(list);

-- The items that are, or are not, among others. It is a hash join, where IN would search for each item.
CREATE OR REPLACE FUNCTION ontoshell.sifted(list jsonb, others jsonb, among boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    RETURN to_jsonb(ARRAY(
        SELECT v FROM jsonb_array_elements(list) WITH ORDINALITY AS e(v, n)
        LEFT JOIN (SELECT DISTINCT o FROM jsonb_array_elements(others) AS o) AS others ON o = v
        WHERE (o IS NOT NULL) = among ORDER BY n));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_unionall(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN coalesce(a || b, a, b);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_union(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.distinct_list(coalesce(a, '[]') || coalesce(b, '[]'));

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_intersection(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.distinct_list(ontoshell.sifted(a, b, true));

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_removeall(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN a IS NOT NULL THEN ontoshell.sifted(a, b, false) END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_subtract(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.distinct_list(ontoshell.apoc_coll_removeall(a, b));

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_disjunction(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.distinct_list(ontoshell.sifted(a, b, false) || ontoshell.sifted(b, a, false));

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_indexof(list jsonb, x jsonb) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(array_position(ontoshell.to_array(list), coalesce(x, 'null')) - 1, -1);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_contains(list jsonb, x jsonb) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_coll_indexof(list, x) >= 0;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_containsall(list jsonb, others jsonb) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(list <> '[]' AND others IS NOT NULL AND ontoshell.sifted(others, list, false) = '[]', false);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_occurrences(list jsonb, x jsonb) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(cardinality(array_positions(ontoshell.to_array(list), coalesce(x, 'null'))), 0);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_frequencies(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN to_jsonb(ARRAY(
    SELECT jsonb_build_object('item', list -> (min(n)::int - 1), 'count', count(*))
    FROM jsonb_array_elements(list) WITH ORDINALITY AS e(v, n) GROUP BY v ORDER BY min(n)));

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_duplicateswithcount(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_path_query_array(ontoshell.apoc_coll_frequencies(list), 'strict $[*] ? (@.count > 1)');

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_duplicates(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN jsonb_path_query_array(ontoshell.apoc_coll_duplicateswithcount(list), 'strict $[*].item');

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_containsduplicates(list jsonb) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_coll_duplicates(list) <> '[]';

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_isequalcollection(a jsonb, b jsonb) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN a IS NULL OR b IS NULL THEN a IS NULL AND b IS NULL
    ELSE ARRAY(SELECT jsonb_array_elements(a) ORDER BY 1) = ARRAY(SELECT jsonb_array_elements(b) ORDER BY 1) END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_dropduplicateneighbors(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN to_jsonb(ARRAY(
    SELECT v FROM jsonb_array_elements(list) WITH ORDINALITY AS e(v, n)
    WHERE n = 1 OR v <> list -> (n::int - 2) ORDER BY n));

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_flatten(list jsonb, recursive boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    LOOP
        list := to_jsonb(ARRAY(SELECT jsonb_array_elements(ontoshell.unwound(v)) FROM jsonb_array_elements(list) AS v));
        EXIT WHEN recursive IS NOT TRUE OR NOT list @? 'strict $[*] ? (@.type() == "array")';
    END LOOP;
    RETURN list;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_zip(a jsonb, b jsonb) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN to_jsonb(ARRAY(
    SELECT jsonb_build_array(v, b -> (n::int - 1)) FROM jsonb_array_elements(a) WITH ORDINALITY AS e(v, n)));

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_pairs(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_coll_zip(list, list - 0);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_pairsmin(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_coll_pairs(list) - -1;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_partition(list jsonb, size bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
BEGIN
    IF size < 1 THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', 'apoc.coll.partition() needs a size of 1 or more.');
    END IF;
    RETURN to_jsonb(ARRAY(
        SELECT jsonb_agg(v ORDER BY n) FROM jsonb_array_elements(list) WITH ORDINALITY AS e(v, n)
        GROUP BY (n - 1) / size ORDER BY (n - 1) / size));
END $$;

-- Shorter choices come first, and those of one length in the order of their last items.
CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_combinations(list jsonb, fewest bigint, most bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
DECLARE
    size CONSTANT int := jsonb_array_length(list);
BEGIN
    IF (fewest BETWEEN 1 AND size AND (most = -1 OR most >= fewest)) IS NOT TRUE THEN RETURN '[]'; END IF;
    RETURN to_jsonb(ARRAY(
        WITH RECURSIVE chosen(places, picked) AS (
            SELECT ARRAY[size], '[]'::jsonb
            UNION ALL
            SELECT places || place, jsonb_build_array(list -> place) || picked
            FROM chosen, generate_series(greatest(fewest - cardinality(places), 0)::int,
                                         places[cardinality(places)] - 1) AS place
            WHERE cardinality(places) <= greatest(fewest, most))
        SELECT picked FROM chosen WHERE cardinality(places) > fewest ORDER BY cardinality(places), places));
END $$;

-- `length` items from `place` on give way to others.
CREATE OR REPLACE FUNCTION ontoshell.spliced(list jsonb, place bigint, length bigint, others jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.slice(list, 0, place) || others || ontoshell.slice(list, place + length, jsonb_array_length(list));

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_insertall(list jsonb, place bigint, others jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN place BETWEEN 0 AND jsonb_array_length(list)
    THEN ontoshell.spliced(list, place, 0, coalesce(others, '[]')) ELSE list END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_insert(list jsonb, place bigint, x jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.apoc_coll_insertall(list, place, CASE WHEN x IS NOT NULL THEN jsonb_build_array(x) END);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_set(list jsonb, place bigint, x jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN place BETWEEN 0 AND jsonb_array_length(list) - 1 AND x IS NOT NULL
    THEN ontoshell.spliced(list, place, 1, jsonb_build_array(x)) ELSE list END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_remove(list jsonb, place bigint, length bigint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN place >= 0 AND length > 0 THEN ontoshell.spliced(list, place, length, '[]') ELSE list END;

-- Random draws

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_shuffle(list jsonb) RETURNS jsonb
LANGUAGE sql VOLATILE PARALLEL SAFE
RETURN to_jsonb(ARRAY(SELECT v FROM jsonb_array_elements(list) AS v ORDER BY random()));

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_randomitem(list jsonb) RETURNS jsonb
LANGUAGE sql VOLATILE PARALLEL SAFE
RETURN ontoshell.element(list, floor(random() * jsonb_array_length(list))::bigint);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_randomitems(list jsonb, count bigint, repeats boolean) RETURNS jsonb
LANGUAGE sql VOLATILE PARALLEL SAFE
RETURN CASE WHEN (list <> '[]' AND count > 0) IS NOT TRUE THEN '[]'
    WHEN repeats THEN to_jsonb(ARRAY(SELECT ontoshell.apoc_coll_randomitem(list) FROM generate_series(1, count)))
    ELSE ontoshell.slice(ontoshell.apoc_coll_shuffle(list), 0, count) END;

-- Order and sums

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_sort(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN to_jsonb(ARRAY(
    SELECT v FROM jsonb_array_elements(list) WITH ORDINALITY AS e(v, n)
    ORDER BY ontoshell.sort_number(nullif(v, 'null')), ontoshell.sort_text(nullif(v, 'null')) COLLATE "C", n));

-- A stable sort for each key, from the last. Null is the smallest value.
CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_sortmulti(list jsonb, keys jsonb, most bigint, skip bigint)
RETURNS jsonb LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
DECLARE
    key text;
    up boolean;
BEGIN
    FOR i IN REVERSE coalesce(jsonb_array_length(keys), 0) - 1 .. 0 LOOP
        key := ontoshell.as_string(keys -> i, 'a key to sort by');
        up := key LIKE '^%';
        list := to_jsonb(ARRAY(
            SELECT v FROM (
                SELECT v, n, rank() OVER (ORDER BY x IS NOT NULL, ontoshell.sort_number(x), ontoshell.sort_text(x) COLLATE "C")
                FROM jsonb_array_elements(list) WITH ORDINALITY AS e(v, n),
                    LATERAL (SELECT ontoshell.member(v, substr(key, 1 + up::int))) AS keyed(x)) AS ranked
            ORDER BY CASE WHEN up THEN rank ELSE -rank END, n));
    END LOOP;
    RETURN to_jsonb(ARRAY(
        SELECT jsonb_array_elements(list) OFFSET greatest(skip, 0) LIMIT CASE WHEN most >= 0 THEN most END));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_sortmaps(list jsonb, key text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.apoc_coll_sortmulti(list, jsonb_build_array(key), -1, 0);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_sortnodes(list jsonb, key text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_coll_sortmaps(list, key);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_min(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT ontoshell.min(nullif(v, 'null')) FROM jsonb_array_elements(list) AS v);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_max(list jsonb) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT ontoshell.max(nullif(v, 'null')) FROM jsonb_array_elements(list) AS v);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_sum(list jsonb) RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT sum(ontoshell.as_float(v, 'apoc.coll.sum()')) FROM jsonb_array_elements(list) AS v);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_avg(list jsonb) RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (SELECT sum(ontoshell.as_float(v, 'apoc.coll.avg()')) / count(*) FROM jsonb_array_elements(list) AS v);

CREATE OR REPLACE FUNCTION ontoshell.apoc_coll_sumlongs(list jsonb) RETURNS bigint
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN (
    SELECT coalesce(sum(coalesce(ontoshell.if_integer(v), trunc(ontoshell.as_float(v, 'apoc.coll.sumLongs()'))::bigint)), 0)
    FROM jsonb_array_elements(list) AS v);
