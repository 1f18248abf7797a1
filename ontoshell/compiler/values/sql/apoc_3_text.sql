-- apoc.text and apoc.util.

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_join(list jsonb, delimiter text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN array_to_string(ARRAY(
    SELECT coalesce(ontoshell.as_string(nullif(v, 'null'), 'apoc.text.join()'), 'null')
    FROM jsonb_array_elements(list) AS v), delimiter);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_repeat(x text, count bigint) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN repeat(x, ontoshell.extent(count, 'apoc.text.repeat()'));

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_lpad(x text, size bigint, padding text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN repeat(left(padding, 1), (size - length(x))::int) || x;

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_rpad(x text, size bigint, padding text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN x || repeat(left(padding, 1), (size - length(x))::int);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_indexesof(x text, sought text, low bigint, high bigint) RETURNS jsonb
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN to_jsonb(ARRAY(
    SELECT place FROM generate_series(greatest(low, 0), least(length(x), nullif(high, -1)) - 1) AS place
    WHERE substr(x, place::int + 1, length(sought)) = sought));

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_indexof(x text, sought text, low bigint, high bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    skipped CONSTANT int := least(greatest(low, 0), length(x));
    place CONSTANT int := strpos(substr(CASE WHEN high < 0 THEN x ELSE left(x, least(high, length(x))::int) END,
                                        skipped + 1), sought);
BEGIN
    RETURN CASE WHEN place = 0 THEN -1 ELSE skipped + place - 1 END;
END $$;

-- Regular expressions

-- For finding matches inside a text. Java takes the first match that its choices lead to, and PostgreSQL the
-- longest or the shortest, so patterns in which that plainly differs are refused.
CREATE OR REPLACE FUNCTION ontoshell.search_regex(java text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    regex CONSTANT text := regexp_replace(ontoshell.regex(java), $re$\\A(\(\?:.*\))\\Z$re$, E'\\1');
    bare CONSTANT text := regexp_replace(java, $re$\\.|\[\^?\]?(\\.|[^]\\])*\]|\(\?|\{[0-9]+\}$re$, '_', 'g');
BEGIN
    IF bare ~ '[*+?}][?]' AND regexp_replace(bare, '[*+?}][?]', '', 'g') ~ '[*+?}|]' THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', 'A lazy quantifier beside a greedy one or a | is not supported in '
            || 'this function. In place of .*?, say what must not match, as in [^>]*.');
    ELSIF java COLLATE "C" ~ $re$(?:^|[(|:])([^()|]+)\|(?:[^()|]+\|)*\1[^()|]+(?:\|[^()|]+)*\)*\Z$re$ THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', 'An alternative that is the start of a later one is not supported '
            || 'in this function. Put the longer one first.');
    END IF;
    RETURN regex;
END $$;

-- In the collation of `x`, which decides what a letter is.
CREATE OR REPLACE FUNCTION ontoshell.regex_action(action text, x text, regex text, argument text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    parts text[];
BEGIN
    IF action = 'replace' THEN RETURN to_jsonb(regexp_replace(x, regex, argument, 'g')); END IF;
    IF action = 'split' THEN
        parts := regexp_split_to_array(x, regex);
        IF argument::int BETWEEN 1 AND cardinality(parts) - 1 THEN
            parts := parts[:argument::int - 1] || CASE WHEN argument = '1' THEN x
                ELSE substr(x, regexp_instr(x, regex, 1, argument::int - 1, 1)) END;
        END IF;
        RETURN to_jsonb(parts);
    END IF;
    RETURN to_jsonb(ARRAY(
        SELECT to_jsonb(groups) FROM regexp_matches(x, regexp_replace(regex, '[)][(][?]:', ')('), 'g') AS groups));
END $$;

CREATE OR REPLACE FUNCTION ontoshell.with_regex(action text, x text, regex text, argument text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    result jsonb;
BEGIN
    IF regex NOT LIKE '%(?#unicode)' OR octet_length(x) = length(x) THEN
        RETURN ontoshell.regex_action(action, x COLLATE "C", regex, argument);
    END IF;
    EXECUTE format('SELECT ontoshell.regex_action($1, $2 COLLATE pg_catalog.%I, $3, $4)', CASE ontoshell.unicode_collation()
        WHEN 'builtin' THEN 'pg_unicode_fast' WHEN 'icu' THEN 'und-x-icu' WHEN 'libc' THEN 'C.utf8' ELSE 'default' END)
    INTO result USING action, x, regex, argument;
    RETURN result;
END $$;

-- Java's $1 and \$ as PostgreSQL writes them.
CREATE OR REPLACE FUNCTION ontoshell.regex_replacement(java text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
BEGIN
    IF regexp_replace(java, $re$\\.|\$[0-9]$re$, '', 'g') ~ $re$[$\\]$re$ THEN
        PERFORM ontoshell.fail('InvalidArgumentValue',
            E'In a replacement, $ needs the number of a group after it. Write \\$ and \\\\ for those signs.');
    END IF;
    RETURN array_to_string(ARRAY(
        SELECT CASE WHEN token[1] = '$0' THEN E'\\&' WHEN token[1] LIKE '$_' THEN E'\\' || right(token[1], 1)
                    ELSE replace(right(token[1], 1), E'\\', E'\\\\') END
        FROM regexp_matches(java, $re$\\.|\$[0-9]|.$re$, 'g') AS token), '');
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_replace(x text, regex text, replacement text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.with_regex('replace', x, ontoshell.search_regex(regex), ontoshell.regex_replacement(replacement)) #>> '{}';

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_regreplace(x text, regex text, replacement text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_text_replace(x, regex, replacement);

CREATE OR REPLACE FUNCTION ontoshell.without_empty_end(parts jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
BEGIN
    IF parts = '[""]' THEN RETURN parts; END IF;
    WHILE parts ->> -1 = '' LOOP parts := parts - -1; END LOOP;
    RETURN parts;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_split(x text, regex text, most bigint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN most = 0 THEN ontoshell.without_empty_end(ontoshell.with_regex('split', x, ontoshell.search_regex(regex), '0'))
    ELSE ontoshell.with_regex('split', x, ontoshell.search_regex(regex), least(most, 2147483647)::text) END;

-- The whole match becomes the first group, which would move what a back reference means.
CREATE OR REPLACE FUNCTION ontoshell.apoc_text_regexgroups(x text, regex text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN replace(regex, E'\\\\', '') ~ E'\\\\[1-9]' THEN to_jsonb(ontoshell.fail_when_run(
    'InvalidArgumentValue', 'A back reference is not supported in apoc.text.regexGroups().' || left(regex, 0)))
    ELSE coalesce(ontoshell.with_regex('groups', x, ontoshell.search_regex(regex), ''), '[]') END;

-- Words and letter case

CREATE OR REPLACE FUNCTION ontoshell.first_letter_cased(x text, up boolean) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.change_case(left(x, 1), up) || substr(x, 2);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_capitalize(x text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.first_letter_cased(x, true);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_decapitalize(x text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.first_letter_cased(x, false);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_capitalizeall(x text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN array_to_string(ARRAY(SELECT ontoshell.first_letter_cased(word, true) FROM string_to_table(x, ' ') AS word), ' ');

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_decapitalizeall(x text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN array_to_string(ARRAY(SELECT ontoshell.first_letter_cased(word, false) FROM string_to_table(x, ' ') AS word), ' ');

-- Each run of other than letters and digits is replaced.
CREATE OR REPLACE FUNCTION ontoshell.between_words(x text, replacement text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.with_regex('replace', x, '[^[:alpha:][:digit:]]+(?#unicode)', replacement) #>> '{}';

-- As `between_words`, and also where a capital follows a small letter. None is left at the ends.
CREATE OR REPLACE FUNCTION ontoshell.joined_words(x text, delimiter text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN replace(btrim(ontoshell.between_words(ontoshell.with_regex(
    'replace', x, '([[:lower:][:digit:]])([[:upper:]])(?#unicode)', E'\\1 \\2') #>> '{}', ' ')), ' ', delimiter);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_snakecase(x text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.change_case(ontoshell.joined_words(x, '-'), false);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_touppercase(x text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.change_case(ontoshell.joined_words(x, '_'), true);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_uppercamelcase(x text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN replace(ontoshell.apoc_text_capitalizeall(ontoshell.change_case(ontoshell.between_words(x, ' '), false)), ' ', '');

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_camelcase(x text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.first_letter_cased(ontoshell.apoc_text_uppercamelcase(x), false);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_slug(x text, delimiter text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.with_regex('replace', btrim(x, ontoshell.whitespace()), '[^[:alpha:][:digit:]_]+(?#unicode)',
                            replace(delimiter, E'\\', E'\\\\')) #>> '{}';

-- German's umlauts are spelled out, and other accents dropped.
CREATE OR REPLACE FUNCTION ontoshell.apoc_text_clean(x text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.between_words(normalize(regexp_replace(
    normalize(replace(replace(replace(replace(
        ontoshell.change_case(x, false), 'ä', 'ae'), 'ö', 'oe'), 'ü', 'ue'), 'ß', 'ss'), NFD) COLLATE "C",
    E'[\u0300-\u036F]', '', 'g')), '');

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_comparecleaned(a text, b text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(ontoshell.apoc_text_clean(a) = ontoshell.apoc_text_clean(b), false);

-- Distances

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_levenshteindistance(a text, b text) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    these CONSTANT text[] := string_to_array(a, NULL);
    those CONSTANT text[] := string_to_array(b, NULL);
    costs int[] := ARRAY(SELECT generate_series(0, length(b)));  -- one row of the table, shifted by 1
    diagonal int;
    above int;
BEGIN
    FOR i IN 1 .. length(a) LOOP
        diagonal := costs[1];
        costs[1] := i;
        FOR j IN 1 .. cardinality(those) LOOP
            above := costs[j + 1];
            costs[j + 1] := least(above + 1, costs[j] + 1, diagonal + (these[i] <> those[j])::int);
            diagonal := above;
        END LOOP;
    END LOOP;
    RETURN costs[length(b) + 1];
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_distance(a text, b text) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE RETURN ontoshell.apoc_text_levenshteindistance(a, b);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_levenshteinsimilarity(a text, b text) RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (greatest(length(a), length(b), 1) - ontoshell.apoc_text_levenshteindistance(a, b))::float8
    / greatest(length(a), length(b), 1);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_fuzzymatch(a text, b text) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ontoshell.apoc_text_levenshteindistance(a, b) <= CASE WHEN length(a) < 3 THEN 0 WHEN length(a) < 5 THEN 1 ELSE 2 END;

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_jarowinklerdistance(a text, b text) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    shorter CONSTANT text[] := string_to_array(CASE WHEN length(a) > length(b) THEN b ELSE a END, NULL);
    longer text[] := string_to_array(CASE WHEN length(a) > length(b) THEN a ELSE b END, NULL);
    reach CONSTANT int := greatest(cardinality(longer) / 2 - 1, 0);
    places int[] := '{}';  -- in the longer text, of the shorter one's letters that match
    matches float8;
    swapped float8;
    jaro float8;
    prefix int := 0;
BEGIN
    IF a = b THEN RETURN 0; END IF;
    WHILE prefix < 4 AND shorter[prefix + 1] = longer[prefix + 1] LOOP prefix := prefix + 1; END LOOP;
    FOR i IN 1 .. cardinality(shorter) LOOP
        FOR j IN greatest(i - reach, 1) .. least(i + reach, cardinality(longer)) LOOP
            CONTINUE WHEN shorter[i] <> longer[j] OR j = ANY (places);
            places := places || j;
            EXIT;
        END LOOP;
    END LOOP;
    matches := cardinality(places);
    IF matches = 0 THEN RETURN 1; END IF;
    SELECT count(*) INTO swapped FROM unnest(places, ARRAY(SELECT unnest(places) ORDER BY 1)) AS pairs(one, other)
    WHERE longer[one] <> longer[other];
    jaro := (matches / length(a) + matches / length(b) + (matches - swapped / 2) / matches) / 3;
    RETURN 1 - CASE WHEN jaro < 0.7 THEN jaro ELSE jaro + 0.1::float8 * prefix * (1 - jaro) END;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.letter_pairs(x text) RETURNS text[]
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN ARRAY(
    SELECT substr(word, place, 2) FROM regexp_split_to_table(ontoshell.change_case(x, true) COLLATE "C", E'\\s+') AS word,
        generate_series(1, length(word) - 1) AS place);

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_sorensendicesimilarity(a text, b text) RETURNS float8
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    these CONSTANT text[] := ontoshell.letter_pairs(a);
    those CONSTANT text[] := ontoshell.letter_pairs(b);
BEGIN
    IF ontoshell.change_case(a, true) = ontoshell.change_case(b, true) THEN RETURN 1; END IF;
    RETURN 2::float8 * (SELECT count(*) FROM (SELECT unnest(these) INTERSECT ALL SELECT unnest(those)) AS shared)
        / greatest(cardinality(these) + cardinality(those), 1);
END $$;

-- Encodings

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_base64encode(x text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN replace(encode(convert_to(x, 'UTF8'), 'base64'), E'\n', '');

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_base64decode(x text) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN convert_from(decode(x || repeat('=', (4 - length(x) % 4) % 4), 'base64'), 'UTF8');

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_urlencode(x text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN array_to_string(ARRAY(
    SELECT CASE WHEN letter = ' ' THEN '+' WHEN letter COLLATE "C" ~ '[A-Za-z0-9.*_-]' THEN letter
        ELSE regexp_replace(upper(encode(convert_to(letter, 'UTF8'), 'hex') COLLATE "C"), '..', E'%\\&', 'g') END
    FROM string_to_table(x, NULL) AS letter), '');

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_urldecode(x text) RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN (
    SELECT convert_from(coalesce(string_agg(CASE WHEN token[1] LIKE E'\\%%' THEN decode(substr(token[1], 2), 'hex')
        ELSE convert_to(token[1], 'UTF8') END, ''), ''), 'UTF8')
    FROM regexp_matches(replace(x, '+', ' '), '%..|%.|[^%]+', 'g') AS token);

CREATE OR REPLACE FUNCTION ontoshell.hashed_bytes(list jsonb) RETURNS bytea
LANGUAGE sql STABLE STRICT PARALLEL SAFE RETURN convert_to(array_to_string(ARRAY(
    SELECT ontoshell.java_text(v) FROM jsonb_array_elements(list) AS v WHERE v <> 'null'), ''), 'UTF8');

CREATE OR REPLACE FUNCTION ontoshell.apoc_util_md5(list jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN md5(ontoshell.hashed_bytes(list));

CREATE OR REPLACE FUNCTION ontoshell.apoc_util_sha256(list jsonb) RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN encode(sha256(ontoshell.hashed_bytes(list)), 'hex');

CREATE OR REPLACE FUNCTION ontoshell.apoc_create_uuid() RETURNS text
LANGUAGE sql VOLATILE PARALLEL SAFE RETURN gen_random_uuid()::text;

-- Formatting

CREATE OR REPLACE FUNCTION ontoshell.formatted_number(x jsonb, conversion text, flags text, digits int) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
DECLARE
    what CONSTANT text := '%' || conversion;
    shown text;
BEGIN
    IF conversion = 'x' THEN RETURN to_hex(ontoshell.as_integer(x, what)); END IF;
    IF conversion = 'd' THEN
        shown := ontoshell.as_integer(x, what);
    ELSIF abs(ontoshell.as_float(x, what)) < 'Infinity' THEN
        shown := round(ontoshell.as_float(x, what)::text::numeric, coalesce(digits, 6));
    ELSE
        shown := ontoshell.text_of(x);
    END IF;
    IF flags ~ ',' THEN
        shown := regexp_replace(split_part(shown, '.', 1), '([0-9])(?=([0-9]{3})+$)', E'\\1,', 'g')
            || coalesce(substring(shown FROM '[.].*'), '');
    END IF;
    RETURN CASE WHEN flags ~ '[+]' AND shown NOT LIKE '-%' THEN '+' ELSE '' END || shown;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_text_format(pattern text, list jsonb) RETURNS text
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    part text[];  -- plain text, or else a position, flags, a width, a precision and a conversion
    taken int := 0;
    result text := '';
    x jsonb;
    shown text;
    missing int;
BEGIN
    FOR part IN SELECT regexp_matches(
        pattern, '([^%]+)|%(?:([1-9][0-9]{0,3})[$])?([-0,+]*)([1-9][0-9]{0,3})?(?:[.]([0-9]{1,3}))?(.?)', 'g')
    LOOP
        IF part[1] IS NOT NULL OR part[6] IN ('%', 'n') THEN
            result := result || coalesce(part[1], replace(part[6], 'n', E'\n'));
            CONTINUE;
        END IF;
        taken := taken + (part[2] IS NULL)::int;
        x := list -> (coalesce(part[2]::int, taken) - 1);
        IF part[6] NOT IN ('s', 'd', 'f', 'x') THEN
            PERFORM ontoshell.fail('InvalidArgumentValue', format(
                'The format %%%s is not supported. There are %%s, %%d, %%f, %%x, %%n and %%%%.', part[6]));
        ELSIF x IS NULL THEN
            PERFORM ontoshell.fail('InvalidArgumentValue', format('There are too few values for the format %L.', pattern));
        END IF;
        shown := CASE WHEN part[6] = 's' OR x = 'null' THEN left(ontoshell.java_text(x), coalesce(part[5]::int, 2147483647))
            ELSE ontoshell.formatted_number(x, part[6], part[3], part[5]::int) END;
        missing := coalesce(part[4]::int - length(shown), 0);
        result := result || CASE WHEN part[3] ~ '-' THEN shown || repeat(' ', missing)
            WHEN part[3] ~ '0' THEN regexp_replace(shown, '^[+-]?', E'\\&' || repeat('0', missing))
            ELSE repeat(' ', missing) || shown END;
    END LOOP;
    RETURN result;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.apoc_util_validatepredicate(failed boolean, message text, list jsonb)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10 AS $$
BEGIN
    IF failed THEN
        PERFORM ontoshell.fail('InvalidArgumentValue',
            coalesce(CASE WHEN list <> '[]' THEN ontoshell.apoc_text_format(message, list) END, message, 'null'));
    END IF;
    RETURN true;
END $$;
