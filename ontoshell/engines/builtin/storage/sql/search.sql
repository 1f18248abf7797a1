-- The tables of vector and full-text indexes, and the search for nearest vectors. search_indexes.py makes them.

-- Keeps an index's table in step with a label's or a type's. The arguments are that table, and the query of
-- its rows for the elements whose ids are in $1.
CREATE OR REPLACE FUNCTION ontoshell.index_for_search() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    ids bigint[];
BEGIN
    IF TG_LEVEL = 'ROW' THEN
        ids := ARRAY[OLD.id];
    ELSE
        ids := ARRAY(SELECT id FROM written);
    END IF;
    IF cardinality(ids) > 0 THEN
        EXECUTE format('DELETE FROM %s WHERE id = ANY ($1)', TG_ARGV[0]) USING ids;
        EXECUTE format('INSERT INTO %s %s', TG_ARGV[0], TG_ARGV[1]) USING ids;
    END IF;
    RETURN NULL;
END $$;

-- The k elements of a vector index that are most like the query, the best first.
CREATE OR REPLACE FUNCTION ontoshell.nearest_vectors(index_id integer, k bigint, query jsonb)
RETURNS TABLE (id bigint, score float8) LANGUAGE plpgsql STABLE ROWS 10 COST 10000 SET enable_seqscan = off SET jit = off AS $$
DECLARE
    index record;
    wanted float4[];
    nearest bigint[];
    breadth text := current_setting('hnsw.ef_search', true);
BEGIN
    SELECT name, provider, format('ontoshell.g%s_s%s', graph, i.id) AS relation,
        config ->> 'vector.similarity_function' = 'COSINE' AS cosine, (config -> 'vector.dimensions')::integer AS size,
        (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector') AS pgvector
    INTO STRICT index FROM ontoshell.index i WHERE i.id = index_id;
    wanted := ontoshell.as_vector(query, index.cosine, 'A search of ' || index.name);
    IF k IS NULL OR k < 1 OR wanted IS NULL THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', format('A search of %s needs %s.', index.name,
            CASE WHEN wanted IS NULL THEN 'a vector, but got null' ELSE 'at least 1 as the number of neighbours' END));
    ELSIF index.size <> cardinality(wanted) THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', format(
            'The index %s holds vectors of %s numbers, and this one has %s.', index.name, index.size, cardinality(wanted)));
    END IF;

    -- HNSW gives no more rows than hnsw.ef_search, which is at most 1,000.
    IF index.provider = 'pgvector-hnsw' AND k <= 1000 THEN
        PERFORM set_config('hnsw.ef_search', least(1000, greatest(100, 2 * k, nullif(breadth, '')::integer))::text, true);
        EXECUTE format('SELECT ARRAY(SELECT id FROM %s ORDER BY %s OPERATOR(%s.%s) %s LIMIT $2)', index.relation,
            ontoshell.hnsw_key('vector', index.size, index.pgvector), index.pgvector,
            CASE WHEN index.cosine THEN '<=>' ELSE '<->' END,
            ontoshell.hnsw_key(format('$1::%s.vector', index.pgvector), index.size, index.pgvector))
        INTO nearest USING wanted, k;
        PERFORM set_config('hnsw.ef_search', nullif(breadth, ''), true);
    END IF;
    -- Deleted vectors count towards that until a vacuum, so a short answer is not trusted.
    IF nearest IS NULL OR cardinality(nearest) < k THEN
        EXECUTE CASE WHEN index.provider = 'exact-scan' THEN format(
            -- Joining an empty array fetches a long vector once, and not for each subscript.
            'SELECT ARRAY(SELECT id FROM (SELECT id, squares, vector || ''{}'' AS v FROM %s WHERE size = $3 OFFSET 0) every
             ORDER BY %s (%s), id LIMIT $2)', index.relation,
            CASE WHEN index.cosine THEN '-1 / sqrt(squares) *' ELSE 'squares - 2 *' END, ontoshell.dot_product_with(wanted))
        ELSE format(
            'SELECT ARRAY(SELECT id FROM %1$s WHERE size = $3 ORDER BY %2$s.%3$s_distance(vector, $1::%2$s.vector), id LIMIT $2)',
            index.relation, index.pgvector, CASE WHEN index.cosine THEN 'cosine' ELSE 'l2' END)
        END
        INTO nearest USING wanted, k, cardinality(wanted);
    END IF;
    RETURN QUERY EXECUTE format(
        'SELECT id, ontoshell.similarity(vector::float4[], $1, $2) FROM %s WHERE id = ANY ($3) ORDER BY 2 DESC, id',
        index.relation)
    USING wanted, index.cosine, nearest;
END $$;

-- SQL for the dot product with `v`, term by term, which is several times as quick as a sum over unnest.
-- The brackets keep the expression shallow.
CREATE OR REPLACE FUNCTION ontoshell.dot_product_with(vector float4[]) RETURNS text
LANGUAGE sql STABLE RETURN (
    SELECT string_agg('(' || terms || ')', ' + ' ORDER BY run) FROM (
        SELECT place / 64, string_agg(format('v[%s] * %L::float8', place, number::float8), ' + ' ORDER BY place)
        FROM unnest(vector) WITH ORDINALITY numbers(number, place) GROUP BY 1) runs(run, terms));

-- What the HNSW index is on. It holds 2,000 numbers, or 4,000 in half precision.
CREATE OR REPLACE FUNCTION ontoshell.hnsw_key(vector text, size integer, pgvector text) RETURNS text
LANGUAGE sql STABLE RETURN format(
    CASE WHEN size <= 2000 THEN '(%2$s::%1$s.vector(%3$s))' ELSE '(%1$s.l2_normalize(%2$s)::%1$s.halfvec(%3$s))' END,
    pgvector, vector, size);
