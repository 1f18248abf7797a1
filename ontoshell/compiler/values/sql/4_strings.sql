-- String functions and regular expressions. None depends on the database's own collation.

-- Which of the collations that know Unicode's letters this server has. PL/pgSQL parses a statement only when
-- it first runs, so the functions below may name collations that are missing, and a dump restores anywhere.
CREATE OR REPLACE FUNCTION ontoshell.unicode_collation() RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE
    WHEN to_regcollation('pg_catalog.pg_unicode_fast') IS NOT NULL THEN 'builtin'
    WHEN to_regcollation('pg_catalog."und-x-icu"') IS NOT NULL THEN 'icu'
    WHEN to_regcollation('pg_catalog."C.utf8"') IS NOT NULL THEN 'libc'
    ELSE 'default'
END;

-- The letters whose upper case is several letters, from Unicode's SpecialCasing.txt. libc leaves them alone.
CREATE OR REPLACE FUNCTION ontoshell.expand_to_upper(x text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT string_agg(coalesce('{
        "ß": "SS", "ŉ": "ʼN", "ǰ": "J̌", "ΐ": "Ϊ́", "ΰ": "Ϋ́", "և": "ԵՒ", "ẖ": "H̱", "ẗ": "T̈",
        "ẘ": "W̊", "ẙ": "Y̊", "ẚ": "Aʾ", "ὐ": "Υ̓", "ὒ": "Υ̓̀", "ὔ": "Υ̓́", "ὖ": "Υ̓͂", "ᾀ": "ἈΙ",
        "ᾁ": "ἉΙ", "ᾂ": "ἊΙ", "ᾃ": "ἋΙ", "ᾄ": "ἌΙ", "ᾅ": "ἍΙ", "ᾆ": "ἎΙ", "ᾇ": "ἏΙ", "ᾈ": "ἈΙ",
        "ᾉ": "ἉΙ", "ᾊ": "ἊΙ", "ᾋ": "ἋΙ", "ᾌ": "ἌΙ", "ᾍ": "ἍΙ", "ᾎ": "ἎΙ", "ᾏ": "ἏΙ", "ᾐ": "ἨΙ",
        "ᾑ": "ἩΙ", "ᾒ": "ἪΙ", "ᾓ": "ἫΙ", "ᾔ": "ἬΙ", "ᾕ": "ἭΙ", "ᾖ": "ἮΙ", "ᾗ": "ἯΙ", "ᾘ": "ἨΙ",
        "ᾙ": "ἩΙ", "ᾚ": "ἪΙ", "ᾛ": "ἫΙ", "ᾜ": "ἬΙ", "ᾝ": "ἭΙ", "ᾞ": "ἮΙ", "ᾟ": "ἯΙ", "ᾠ": "ὨΙ",
        "ᾡ": "ὩΙ", "ᾢ": "ὪΙ", "ᾣ": "ὫΙ", "ᾤ": "ὬΙ", "ᾥ": "ὭΙ", "ᾦ": "ὮΙ", "ᾧ": "ὯΙ", "ᾨ": "ὨΙ",
        "ᾩ": "ὩΙ", "ᾪ": "ὪΙ", "ᾫ": "ὫΙ", "ᾬ": "ὬΙ", "ᾭ": "ὭΙ", "ᾮ": "ὮΙ", "ᾯ": "ὯΙ", "ᾲ": "ᾺΙ",
        "ᾳ": "ΑΙ", "ᾴ": "ΆΙ", "ᾶ": "Α͂", "ᾷ": "Α͂Ι", "ᾼ": "ΑΙ", "ῂ": "ῊΙ", "ῃ": "ΗΙ", "ῄ": "ΉΙ",
        "ῆ": "Η͂", "ῇ": "Η͂Ι", "ῌ": "ΗΙ", "ῒ": "Ϊ̀", "ΐ": "Ϊ́", "ῖ": "Ι͂", "ῗ": "Ϊ͂", "ῢ": "Ϋ̀",
        "ΰ": "Ϋ́", "ῤ": "Ρ̓", "ῦ": "Υ͂", "ῧ": "Ϋ͂", "ῲ": "ῺΙ", "ῳ": "ΩΙ", "ῴ": "ΏΙ", "ῶ": "Ω͂",
        "ῷ": "Ω͂Ι", "ῼ": "ΩΙ", "ﬀ": "FF", "ﬁ": "FI", "ﬂ": "FL", "ﬃ": "FFI", "ﬄ": "FFL", "ﬅ": "ST",
        "ﬆ": "ST", "ﬓ": "ՄՆ", "ﬔ": "ՄԵ", "ﬕ": "ՄԻ", "ﬖ": "ՎՆ", "ﬗ": "ՄԽ"
    }'::jsonb ->> letter, letter), '' ORDER BY place)
    FROM string_to_table(x, NULL) WITH ORDINALITY AS letters(letter, place)
$$;

CREATE OR REPLACE FUNCTION ontoshell.change_case(x text, up boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    IF octet_length(x) = length(x) THEN
        RETURN CASE WHEN up THEN upper(x COLLATE "C") ELSE lower(x COLLATE "C") END;
    END IF;
    IF up AND ontoshell.unicode_collation() IN ('libc', 'default') THEN
        x := ontoshell.expand_to_upper(x);
    END IF;
    CASE ontoshell.unicode_collation()
    WHEN 'builtin' THEN
        RETURN CASE WHEN up THEN upper(x COLLATE pg_unicode_fast) ELSE lower(x COLLATE pg_unicode_fast) END;
    WHEN 'icu' THEN RETURN CASE WHEN up THEN upper(x COLLATE "und-x-icu") ELSE lower(x COLLATE "und-x-icu") END;
    WHEN 'libc' THEN RETURN CASE WHEN up THEN upper(x COLLATE "C.utf8") ELSE lower(x COLLATE "C.utf8") END;
    ELSE RETURN CASE WHEN up THEN upper(x COLLATE "default") ELSE lower(x COLLATE "default") END;
    END CASE;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.matches_unicode(x text, regex text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
BEGIN
    CASE ontoshell.unicode_collation()
    WHEN 'builtin' THEN RETURN x COLLATE pg_unicode_fast ~ regex;
    WHEN 'icu' THEN RETURN x COLLATE "und-x-icu" ~ regex;
    WHEN 'libc' THEN RETURN x COLLATE "C.utf8" ~ regex;
    ELSE RETURN x COLLATE "default" ~ regex;
    END CASE;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.matches(x text, regex text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN regex LIKE '%(?#unicode)' THEN ontoshell.matches_unicode(x, regex) ELSE x COLLATE "C" ~ regex END;

-- A string above all that start with the prefix, and below all other strings that are above the prefix.
CREATE OR REPLACE FUNCTION ontoshell.after_prefix(prefix text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
DECLARE
    stem text := rtrim(prefix, chr(1114111));
    code int := ascii(right(stem, 1));
BEGIN
    IF stem = '' THEN RETURN prefix || repeat(chr(1114111), 8); END IF;
    RETURN left(stem, -1) || chr(CASE WHEN code = 55295 THEN 57344 ELSE code + 1 END);
END $$;

CREATE OR REPLACE FUNCTION ontoshell.like_escaped(x text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN replace(replace(replace(x, E'\\', E'\\\\'), '%', E'\\%'), '_', E'\\_');

CREATE OR REPLACE FUNCTION ontoshell.whitespace() RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN E' \t\n\x0B\f\r\x1C\x1D\x1E\x1F'
    || E'\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200A\u2028\u2029\u205F\u3000';

-- A position or a length in a string.
CREATE OR REPLACE FUNCTION ontoshell.extent(x bigint, what text) RETURNS int
LANGUAGE sql STABLE PARALLEL SAFE RETURN CASE
    WHEN x < 0 THEN ontoshell.fail_when_run(
        'NegativeIntegerArgument', format('%s cannot take a negative number: %s.', what, x))
    WHEN x > 1073741823 THEN 1073741823
    ELSE x
END;

CREATE OR REPLACE FUNCTION ontoshell.replace_text(x text, search text, replacement text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN CASE
    WHEN search = '' THEN array_to_string(ARRAY[''] || string_to_array(x, NULL) || ARRAY[left(x, 0)], replacement)
        || left(x, 0)
    ELSE replace(x, search, replacement)
END;

CREATE OR REPLACE FUNCTION ontoshell.split(x text, delimiters jsonb) RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5 AS $$
DECLARE
    parts jsonb := jsonb_build_array(x);
BEGIN
    IF jsonb_typeof(delimiters) <> 'array' THEN
        RETURN CASE WHEN x = '' THEN parts
                    ELSE to_jsonb(string_to_array(x, nullif(ontoshell.as_string(delimiters, 'split()'), ''))) END;
    END IF;
    IF delimiters @> 'null' THEN RETURN NULL; END IF;
    FOR i IN 0 .. jsonb_array_length(delimiters) - 1 LOOP
        parts := to_jsonb(ARRAY(
            SELECT jsonb_array_elements(ontoshell.split(part, delimiters -> i))
            FROM jsonb_array_elements_text(parts) AS part));
    END LOOP;
    RETURN parts;
END $$;
