-- Full-text search: words, queries in Lucene's syntax, and BM25 scores. docs/search.md describes them.
-- An index's table has a row for each element and property: id, key, length, words in their order, lexemes.

-- Stored indexes hold what this gave, so it must not change. '' stands for a stop word, and between a list's strings.
-- PostgreSQL's own parser is not used: it keeps paths and addresses whole, drops <tags>, and depends on the locale.
CREATE OR REPLACE FUNCTION ontoshell.words_of(x jsonb, analyzer text) RETURNS text[]
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 1000 AS $$
DECLARE
    -- Letters are given as ranges that leave out the blocks of punctuation and symbols.
    letters CONSTANT text := E'a-z\\u00aa\\u00b5\\u00ba\\u00c0-\\u00d6\\u00d8-\\u00f6\\u00f8-\\u060b\\u0620-\\u06d3'
        || E'\\u06d5-\\u0963\\u0966-\\u1fff\\u2c00-\\u2dff\\u30a0-\\u30fa\\u30fc-\\u31ff\\ua000-\\ud7ff\\ufb00-\\ufdff'
        || E'\\ufe70-\\ufefc\\uff10-\\uff19\\uff41-\\uff5a\\uff66-\\uffdc';
    one_by_one CONSTANT text := E'\\u3041-\\u3096\\u3400-\\u9fff\\uf900-\\ufaff\\U0001f300-\\U0001faff\\U00020000-\\U0003ffff';
    body text COLLATE "C" := x #>> '{}';
    words text[];
BEGIN
    IF jsonb_typeof(x) = 'array' THEN
        RETURN ARRAY(
            SELECT unnest(ontoshell.words_of(e, analyzer) || ''::text)
            FROM jsonb_array_elements(x) e WHERE jsonb_typeof(e) = 'string');
    ELSIF jsonb_typeof(x) <> 'string' THEN
        RETURN NULL;
    END IF;
    body := ontoshell.folded(body, analyzer);
    IF analyzer = 'keyword' THEN
        words := ARRAY[body];
    ELSIF analyzer = 'whitespace' THEN
        words := regexp_split_to_array(body, E'\\s+');
    ELSIF analyzer IN ('simple', 'stop') THEN
        words := regexp_split_to_array(body, '[^' || letters || one_by_one || ']+');
    ELSE  -- As in Unicode's word boundaries, "don't", "e.g" and "3.14" are one word each.
        words := ARRAY(SELECT (regexp_matches(replace(body, E'\u2019', ''''), format(
            '(?:[%1$s]+(?:[''.][%1$s]+)*|[0-9]+(?:[.,][0-9]+)*|_)+|[%2$s]', letters, one_by_one), 'g'))[1]);
    END IF;
    words := array_remove(words, '');
    IF octet_length(body) > 2000 THEN  -- A text search key has at most 2 kB.
        words := ARRAY(SELECT CASE WHEN octet_length(w) > 2000 THEN left(w, 400) || md5(w) ELSE w END FROM unnest(words) w);
    END IF;
    IF analyzer IN ('standard', 'stop', 'standard-folding') THEN
        RETURN ARRAY(SELECT CASE WHEN ts_lexize('pg_catalog.english_stem', w) = '{}' THEN '' ELSE w END FROM unnest(words) w);
    ELSIF analyzer NOT IN ('standard-no-stop-words', 'simple', 'whitespace', 'keyword') THEN
        RETURN ARRAY(
            SELECT coalesce((ts_lexize(stemmer, w))[1], '')
            FROM CAST(format('pg_catalog.%s_stem', analyzer) AS regdictionary) stemmer, unnest(words) w);
    END IF;
    RETURN words;
END $$;

-- All that an analyzer does to a wildcard or fuzzy term.
CREATE OR REPLACE FUNCTION ontoshell.folded(body text, analyzer text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE
    WHEN analyzer IN ('keyword', 'whitespace') THEN body
    WHEN analyzer = 'standard-folding' THEN replace(translate(normalize(
        regexp_replace(normalize(ontoshell.change_case(body, false), NFKD) COLLATE "C", E'[\\u0300-\\u036f]', '', 'g'), NFC),
        E'\u00f8\u0142\u0111\u0131', 'oldi'), E'\u00df', 'ss')
    ELSE ontoshell.change_case(body, false)
END;

-- Reading a query

CREATE OR REPLACE FUNCTION ontoshell.bad_query(fault text, kind text DEFAULT 'InvalidArgumentValue') RETURNS jsonb
LANGUAGE sql VOLATILE RETURN ontoshell.fail(
    kind, format(E'The full-text query %s. To search for a special character, put \\ before it.', fault));

-- One term or phrase. NULL if the analyzer leaves nothing of it.
CREATE OR REPLACE FUNCTION ontoshell.query_term(token text, fuzziness text, key text, analyzer text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    is_phrase boolean := token LIKE '"%';
    plain text := regexp_replace(CASE WHEN is_phrase THEN substr(token, 2, length(token) - 2) ELSE token END,
        E'\\\\(.)', E'\\1', 'g');
    words text[] := ontoshell.words_of(to_jsonb(plain), analyzer);
    edits numeric := coalesce(nullif(substr(fuzziness, 2), ''), '2');
BEGIN
    IF is_phrase AND fuzziness ~ '[1-9]' THEN
        RETURN ontoshell.bad_query('has a proximity search, "…"~n, which is not supported', 'Unsupported');
    ELSIF NOT is_phrase AND regexp_replace(token, E'\\\\.', '', 'g') ~ '[*?]' THEN
        RETURN jsonb_build_object('key', key, 'pattern', (
            SELECT string_agg(CASE part[1] WHEN '*' THEN '%' WHEN '?' THEN '_'
                ELSE ontoshell.like_escaped(right(part[1], 1)) END, '')
            FROM regexp_matches(ontoshell.folded(token, analyzer), E'\\\\?.', 'g') part));
    ELSIF NOT is_phrase AND fuzziness IS NOT NULL THEN
        -- Below 1 it is the least similarity.
        edits := CASE WHEN edits > 0 AND edits < 1 THEN (1 - edits) * length(plain) ELSE edits END;
        RETURN jsonb_build_object('key', key, 'near', ontoshell.folded(plain, analyzer), 'edits', least(2, floor(edits)));
    ELSIF '' = ALL (words) THEN
        RETURN NULL;
    ELSIF is_phrase THEN
        WHILE words[1] = '' LOOP words := words[2:]; END LOOP;
        RETURN jsonb_build_object('key', key, 'words', words);
    END IF;
    RETURN jsonb_build_object('clauses', ARRAY(
        SELECT jsonb_build_object('key', key, 'words', ARRAY[word]) FROM unnest(words) word WHERE word <> ''));
END $$;

-- The clauses from `place` up to a closing bracket or the end, where `place` then is. Each has `occurs`: must, may or not.
CREATE OR REPLACE FUNCTION ontoshell.query_clauses(
    tokens text[], INOUT place integer, outer_key text, analyzer text, OUT tree jsonb)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    clauses jsonb := '[]';
    first CONSTANT integer := place;
    clause jsonb;
    joiner text; sign text; key text; token text; fuzziness text; boost float4;
BEGIN
    WHILE tokens[place] <> ')' LOOP
        joiner := NULL; sign := NULL; key := outer_key; fuzziness := NULL; boost := 1;
        IF place > first AND tokens[place] IN ('AND', '&&', 'OR', '||') THEN joiner := tokens[place]; place := place + 1; END IF;
        IF tokens[place] IN ('+', '-', '!', 'NOT') THEN sign := tokens[place]; place := place + 1; END IF;
        IF tokens[place + 1] = ':' THEN
            key := nullif(regexp_replace(tokens[place], E'\\\\(.)', E'\\1', 'g'), '*');
            place := place + 2;
        END IF;
        token := tokens[place];
        IF token IN ('[', '{') THEN
            PERFORM ontoshell.bad_query('has a range, [… TO …], which is not supported', 'Unsupported');
        ELSIF token = '/' THEN
            PERFORM ontoshell.bad_query('has a regular expression, /…/, which is not supported', 'Unsupported');
        ELSIF token = '"' THEN
            PERFORM ontoshell.bad_query('has a " that is never closed');
        ELSIF token IS NULL THEN
            PERFORM ontoshell.bad_query(format('needs a word after %s', tokens[place - 1]));
        ELSIF token ~ E'^(?:[]}):+!\\\\-]|AND|OR|NOT|&&|[|][|]|[~^].*)$' THEN
            PERFORM ontoshell.bad_query(format('has %s where a word should be', token));
        ELSIF token = '(' THEN
            SELECT * INTO place, clause FROM ontoshell.query_clauses(tokens, place + 1, key, analyzer);
            IF tokens[place] IS NULL THEN PERFORM ontoshell.bad_query('has a ( that is never closed'); END IF;
        END IF;
        place := place + 1;
        WHILE tokens[place] ~ '^[~^]' LOOP
            IF tokens[place] = '^' OR (token = '(' AND tokens[place] LIKE '~%') THEN
                PERFORM ontoshell.bad_query('needs a number after ^, and a word before ~');
            END IF;
            IF tokens[place] LIKE '~%' THEN fuzziness := tokens[place]; ELSE boost := substr(tokens[place], 2); END IF;
            place := place + 1;
        END LOOP;
        IF token <> '(' THEN clause := ontoshell.query_term(token, fuzziness, key, analyzer); END IF;
        -- As in Lucene, there is no precedence: AND makes both its neighbours required.
        IF joiner IN ('AND', '&&') AND clauses -> -1 ->> 'occurs' = 'may' THEN
            clauses := jsonb_set(clauses, '{-1,occurs}', '"must"');
        END IF;
        IF clause IS NOT NULL THEN
            clauses := clauses || (clause || jsonb_build_object('boost', boost, 'occurs', CASE
                WHEN sign <> '+' THEN 'not' WHEN sign = '+' OR joiner IN ('AND', '&&') THEN 'must' ELSE 'may' END));
        END IF;
    END LOOP;
    tree := CASE WHEN clauses <> '[]' THEN jsonb_build_object('clauses', clauses) END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.query_tree(query text, analyzer text) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
    special CONSTANT text := E'][\\s\\u3000(){}:^"~/!\\\\';
    -- A phrase, a term, ~2 or ^2, a sign before a space (which is a term), or any other character.
    tokens text[] := ARRAY(SELECT (regexp_matches(query COLLATE "C", format(
        E'"(?:[^"\\\\]|\\\\.)*"|(?:[^%1$s+-]|\\\\.)(?:[^%1$s]|\\\\.)*|[~^](?:[0-9]{1,9}(?:[.][0-9]{1,9})?)?|[+!-]\\s|[^\\s\\u3000]',
        special), 'g'))[1]);
    parsed record := ontoshell.query_clauses(tokens, 1, NULL, analyzer);
BEGIN
    IF parsed.place <= cardinality(tokens) THEN PERFORM ontoshell.bad_query('has a ) that closes nothing'); END IF;
    RETURN parsed.tree;
END $$;

-- Scoring

-- Insertions, deletions, replacements and swaps of neighbours.
CREATE OR REPLACE FUNCTION ontoshell.edits_between(a text, b text) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 200 AS $$
DECLARE
    x text[] := string_to_array(a, NULL);
    y text[] := string_to_array(b, NULL);
    above integer[]; higher integer[];
    costs integer[] := ARRAY(SELECT generate_series(0, cardinality(y)));
BEGIN
    FOR i IN 1 .. cardinality(x) LOOP
        higher := above; above := costs; costs := ARRAY[i];
        FOR j IN 1 .. cardinality(y) LOOP
            costs[j + 1] := least(costs[j] + 1, above[j + 1] + 1, above[j] + (x[i] <> y[j])::integer,
                CASE WHEN x[i] = y[j - 1] AND x[i - 1] = y[j] THEN higher[j - 1] + 1 END);
        END LOOP;
    END LOOP;
    RETURN costs[cardinality(y) + 1];
END $$;

-- The text search query for all of these words, exactly as they are.
CREATE OR REPLACE FUNCTION ontoshell.all_words(words text[]) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (
    SELECT string_agg(array_to_tsvector(ARRAY[word])::text, ' & ') FROM unnest(words) word WHERE word <> '');

CREATE OR REPLACE FUNCTION ontoshell.occurrences(words text[], phrase text[]) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN (SELECT count(*) FROM unnest(array_positions(words, phrase[1])) start WHERE NOT EXISTS (
        SELECT FROM generate_series(2, cardinality(phrase)) i
        WHERE phrase[i] <> '' AND phrase[i] IS DISTINCT FROM words[start + i - 1]));
END $$;

-- How many elements have a word in one property.
CREATE OR REPLACE FUNCTION ontoshell.holders(relation text, key text, word text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    total bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM %s WHERE key = $1 AND lexemes @@ $2::tsquery', relation)
    INTO total USING key, ontoshell.all_words(ARRAY[word]);
    RETURN total;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.rarity(holders float8, elements float8) RETURNS float4
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ln(1 + (greatest(elements, holders) - holders + 0.5) / (holders + 0.5));

-- The elements with a word or a phrase in one property, by BM25 with k1 = 1.2 and b = 0.75.
CREATE OR REPLACE FUNCTION ontoshell.phrase_hits(relation text, key text, phrase text[], weight float4, usual float4)
RETURNS TABLE (id bigint, score float4) LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY EXECUTE format(
        'SELECT id, $4 - $4 / (1::float4 + times * (1::float4 / (1.2::float4 * (0.25::float4 + 0.75::float4 * size / $5))))
         FROM (SELECT id, length::float4, %s::float4 FROM %s WHERE key = $1 AND lexemes @@ $2::tsquery OFFSET 0)
             AS hits(id, size, times)
         WHERE times > 0',
        CASE cardinality(phrase) WHEN 1 THEN 'cardinality(array_positions(words, $3[1]))'
            ELSE 'ontoshell.occurrences(words, $3)' END, relation)
    USING key, ontoshell.all_words(phrase), phrase, weight, usual;
END $$;

-- One term of a query in one property, which `elements` have, with `usual` words on average.
CREATE OR REPLACE FUNCTION ontoshell.term_hits(relation text, term jsonb, key text, elements float8, usual float4)
RETURNS TABLE (id bigint, score float4) LANGUAGE plpgsql STABLE AS $$
DECLARE
    phrase text[] := ARRAY(SELECT jsonb_array_elements_text(term -> 'words'));
    prefix text := substring(term ->> 'pattern' FROM E'^[^%_\\\\]{1,200}');
BEGIN
    IF term ? 'words' THEN
        RETURN QUERY SELECT * FROM ontoshell.phrase_hits(relation, key, phrase, (
            SELECT sum(ontoshell.rarity(ontoshell.holders(relation, key, word), elements)::float8)::float4
            FROM unnest(phrase) word WHERE word <> ''), usual);
    ELSIF term ? 'pattern' THEN
        RETURN QUERY EXECUTE format(
            'SELECT id, 1::float4 FROM %s WHERE key = $1 AND ($2 IS NULL OR lexemes @@ $2::tsquery)
                 AND EXISTS (SELECT FROM unnest(words) word WHERE word <> '''' AND word LIKE $3)', relation)
        USING key, ontoshell.all_words(ARRAY[prefix]) || ':*', term ->> 'pattern';
    ELSE
        -- Every spelling counts as the commonest one does, so that a rare misprint does not come first.
        RETURN QUERY EXECUTE format(
            'WITH spellings AS MATERIALIZED (
                 SELECT word, holders, ontoshell.edits_between(word, $2) AS edits
                 FROM (SELECT word, count(*) AS holders
                       FROM (SELECT unnest(tsvector_to_array(lexemes)) FROM %1$s WHERE key = $1) every(word)
                       WHERE abs(length(word) - length($2)) <= $3 GROUP BY word OFFSET 0) known
                 WHERE length(translate(word, $2, '''')) <= $3 AND length(translate($2, word, '''')) <= $3),
             nearest AS MATERIALIZED (
                 SELECT word, holders, greatest(0, 1 - edits::float4 / least(length(word), length($2))) AS likeness
                 FROM spellings WHERE edits <= $3 ORDER BY likeness DESC, word LIMIT 50)
             SELECT hit.* FROM nearest, ontoshell.phrase_hits(%1$L, $1, ARRAY[word],
                 (likeness * ontoshell.rarity((SELECT max(holders) FROM nearest), $4))::float4, $5) hit', relation)
        USING key, term ->> 'near', (term -> 'edits')::integer, elements, usual;
    END IF;
END $$;

-- Each element that matches, once. `sizes` has [elements, mean length] for each property.
CREATE OR REPLACE FUNCTION ontoshell.query_hits(relation text, tree jsonb, sizes jsonb)
RETURNS TABLE (id bigint, score float8) LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF tree ? 'clauses' THEN
        RETURN QUERY
        SELECT hit.id, sum(hit.score * coalesce(clause.boost, 1))
        FROM ROWS FROM (jsonb_array_elements(tree -> 'clauses'), jsonb_to_recordset(tree -> 'clauses') AS (boost float8, occurs text))
                AS clause(branch, boost, occurs),
            ontoshell.query_hits(relation, clause.branch, sizes) hit
        GROUP BY hit.id
        HAVING count(*) FILTER (WHERE clause.occurs = 'not') = 0 AND count(*) FILTER (WHERE clause.occurs = 'must')
            = jsonb_array_length(jsonb_path_query_array(tree, '$.clauses[*] ? (@.occurs == "must")'));
    ELSE
        RETURN QUERY
        SELECT hit.id, sum(hit.score::float8)
        FROM (SELECT * FROM jsonb_each(sizes) WHERE key = coalesce(tree ->> 'key', key) OFFSET 0) property,
            ontoshell.term_hits(relation, tree, key, (value -> 0)::float8, (value -> 1)::float4) hit
        GROUP BY hit.id;
    END IF;
END $$;

-- The elements of a full-text index that match, the best first. `analyzers` are those that `options` may name.
CREATE OR REPLACE FUNCTION ontoshell.matching_text(index_id integer, query text, options jsonb, analyzers text[])
RETURNS TABLE (id bigint, score float8) LANGUAGE plpgsql STABLE ROWS 100 COST 10000 SET jit = off AS $$
DECLARE
    index record;
    share float8;
    sizes jsonb;
    tree jsonb;
    skipped bigint := ontoshell.as_integer(nullif(options -> 'skip', 'null'), 'The option skip');
    most bigint := ontoshell.as_integer(nullif(options -> 'limit', 'null'), 'The option limit');
BEGIN
    SELECT name, properties, format('ontoshell.g%s_s%s', graph, i.id) AS relation,
        coalesce(options ->> 'analyzer', config ->> 'fulltext.analyzer') AS analyzer
    INTO STRICT index FROM ontoshell.index i WHERE i.id = index_id;
    IF query IS NULL THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', format('A search of %s needs a string, but got null.', index.name));
    ELSIF options - '{skip,limit,analyzer}'::text[] <> '{}' OR least(skipped, most) < 0 THEN
        PERFORM ontoshell.fail('InvalidArgumentValue',
            'The options of a full-text search are analyzer, and skip and limit, which cannot be negative.');
    ELSIF index.analyzer <> ALL (analyzers) THEN
        PERFORM ontoshell.fail('Unsupported', format(
            'The analyzer %s is not supported. db.index.fulltext.listAvailableAnalyzers lists those that are.', index.analyzer));
    END IF;
    tree := ontoshell.query_tree(query, index.analyzer);
    -- A large index is measured on 8 MB of its pages.
    share := least(1, 8e6 / (pg_relation_size(index.relation) + 1));
    EXECUTE format(
        'SELECT jsonb_object_agg(key, jsonb_build_array(coalesce(elements, 1) / $1, coalesce(usual, 1)))
         FROM unnest($2) key LEFT JOIN (
             SELECT key, count(*) AS elements, avg(length) AS usual
             FROM %s TABLESAMPLE SYSTEM (100 * $1) REPEATABLE (0) GROUP BY key) measured USING (key)', index.relation)
    INTO sizes USING share, index.properties;
    RETURN QUERY
    SELECT hit.id, hit.score::float4::float8
    FROM ontoshell.query_hits(index.relation, tree, sizes) hit
    WHERE tree IS NOT NULL ORDER BY 2 DESC, 1 OFFSET skipped LIMIT most;
END $$;
