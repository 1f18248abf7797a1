-- Java's regular expressions, which Cypher uses, in PostgreSQL's dialect.
--
-- PostgreSQL takes flags only for a whole pattern, and has other line ends and letter cases. So no flag is passed
-- on: each is worked into the pieces that it applies to.

-- Inside brackets: Unicode 14.0.0's combining marks, for which PostgreSQL has no class.
CREATE OR REPLACE FUNCTION ontoshell.regex_marks() RETURNS text
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 20 AS $$
DECLARE
    ranges CONSTANT text :=
        '300-36F 483-489 591-5BD 5BF 5C1-5C2 5C4-5C5 5C7 610-61A 64B-65F 670 6D6-6DC 6DF-6E4 6E7-6E8 6EA-6ED 711 '
        '730-74A 7A6-7B0 7EB-7F3 7FD 816-819 81B-823 825-827 829-82D 859-85B 898-89F 8CA-8E1 8E3-903 93A-93C '
        '93E-94F 951-957 962-963 981-983 9BC 9BE-9C4 9C7-9C8 9CB-9CD 9D7 9E2-9E3 9FE A01-A03 A3C A3E-A42 A47-A48 '
        'A4B-A4D A51 A70-A71 A75 A81-A83 ABC ABE-AC5 AC7-AC9 ACB-ACD AE2-AE3 AFA-AFF B01-B03 B3C B3E-B44 B47-B48 '
        'B4B-B4D B55-B57 B62-B63 B82 BBE-BC2 BC6-BC8 BCA-BCD BD7 C00-C04 C3C C3E-C44 C46-C48 C4A-C4D C55-C56 '
        'C62-C63 C81-C83 CBC CBE-CC4 CC6-CC8 CCA-CCD CD5-CD6 CE2-CE3 D00-D03 D3B-D3C D3E-D44 D46-D48 D4A-D4D D57 '
        'D62-D63 D81-D83 DCA DCF-DD4 DD6 DD8-DDF DF2-DF3 E31 E34-E3A E47-E4E EB1 EB4-EBC EC8-ECD F18-F19 F35 F37 '
        'F39 F3E-F3F F71-F84 F86-F87 F8D-F97 F99-FBC FC6 102B-103E 1056-1059 105E-1060 1062-1064 1067-106D '
        '1071-1074 1082-108D 108F 109A-109D 135D-135F 1712-1715 1732-1734 1752-1753 1772-1773 17B4-17D3 17DD '
        '180B-180D 180F 1885-1886 18A9 1920-192B 1930-193B 1A17-1A1B 1A55-1A5E 1A60-1A7C 1A7F 1AB0-1ACE 1B00-1B04 '
        '1B34-1B44 1B6B-1B73 1B80-1B82 1BA1-1BAD 1BE6-1BF3 1C24-1C37 1CD0-1CD2 1CD4-1CE8 1CED 1CF4 1CF7-1CF9 '
        '1DC0-1DFF 20D0-20F0 2CEF-2CF1 2D7F 2DE0-2DFF 302A-302F 3099-309A A66F-A672 A674-A67D A69E-A69F A6F0-A6F1 '
        'A802 A806 A80B A823-A827 A82C A880-A881 A8B4-A8C5 A8E0-A8F1 A8FF A926-A92D A947-A953 A980-A983 A9B3-A9C0 '
        'A9E5 AA29-AA36 AA43 AA4C-AA4D AA7B-AA7D AAB0 AAB2-AAB4 AAB7-AAB8 AABE-AABF AAC1 AAEB-AAEF AAF5-AAF6 '
        'ABE3-ABEA ABEC-ABED FB1E FE00-FE0F FE20-FE2F 101FD 102E0 10376-1037A 10A01-10A03 10A05-10A06 10A0C-10A0F '
        '10A38-10A3A 10A3F 10AE5-10AE6 10D24-10D27 10EAB-10EAC 10F46-10F50 10F82-10F85 11000-11002 11038-11046 '
        '11070 11073-11074 1107F-11082 110B0-110BA 110C2 11100-11102 11127-11134 11145-11146 11173 11180-11182 '
        '111B3-111C0 111C9-111CC 111CE-111CF 1122C-11237 1123E 112DF-112EA 11300-11303 1133B-1133C 1133E-11344 '
        '11347-11348 1134B-1134D 11357 11362-11363 11366-1136C 11370-11374 11435-11446 1145E 114B0-114C3 '
        '115AF-115B5 115B8-115C0 115DC-115DD 11630-11640 116AB-116B7 1171D-1172B 1182C-1183A 11930-11935 '
        '11937-11938 1193B-1193E 11940 11942-11943 119D1-119D7 119DA-119E0 119E4 11A01-11A0A 11A33-11A39 '
        '11A3B-11A3E 11A47 11A51-11A5B 11A8A-11A99 11C2F-11C36 11C38-11C3F 11C92-11CA7 11CA9-11CB6 11D31-11D36 '
        '11D3A 11D3C-11D3D 11D3F-11D45 11D47 11D8A-11D8E 11D90-11D91 11D93-11D97 11EF3-11EF6 16AF0-16AF4 '
        '16B30-16B36 16F4F 16F51-16F87 16F8F-16F92 16FE4 16FF0-16FF1 1BC9D-1BC9E 1CF00-1CF2D 1CF30-1CF46 '
        '1D165-1D169 1D16D-1D172 1D17B-1D182 1D185-1D18B 1D1AA-1D1AD 1D242-1D244 1DA00-1DA36 1DA3B-1DA6C 1DA75 '
        '1DA84 1DA9B-1DA9F 1DAA1-1DAAF 1E000-1E006 1E008-1E018 1E01B-1E021 1E023-1E024 1E026-1E02A 1E130-1E136 '
        '1E2AE 1E2EC-1E2EF 1E8D0-1E8D6 1E944-1E94A E0100-E01EF ';
BEGIN
    RETURN (SELECT string_agg(chr(('x' || lpad(part[1], 8, '0'))::bit(32)::int) || part[2], '')
            FROM regexp_matches(ranges, '([0-9A-F]+)(-?)', 'g') AS part);
END $$;

-- Inside brackets: what an escape such as \d or \p{Lu} stands for, in its positive form. NULL for any other.
CREATE OR REPLACE FUNCTION ontoshell.regex_class(token text, unicode boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
DECLARE
    name text := CASE WHEN token ~ '^.[pP]' THEN btrim(substr(token, 3), '{}') ELSE lower(token COLLATE "C") END;
    classes jsonb := '{"L": "[:alpha:]", "IsL": "[:alpha:]", "IsLetter": "[:alpha:]",
        "IsAlphabetic": "[:alpha:]", "Lu": "[:upper:]", "Ll": "[:lower:]", "Nd": "[:digit:]", "Alpha": "A-Za-z",
        "Upper": "A-Z", "Lower": "a-z", "Digit": "0-9", "Alnum": "A-Za-z0-9", "XDigit": "0-9A-Fa-f",
        "Punct": "!-/:-@[-`{-~", "IsHangul": "ᄀ-ᇿㄱ-ㆎ가-힣"}';
    space text := E'\\t-\\r\\u0020';
BEGIN
    IF unicode THEN
        classes := classes - 'Punct' - 'XDigit' || '{"Alpha": "[:alpha:]", "Upper": "[:upper:]", "Lower": "[:lower:]",
            "Digit": "[:digit:]", "Alnum": "[:alpha:][:digit:]"}';
        space := space || E'\u0085\u00A0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000';
    END IF;
    RETURN CASE
        WHEN name = E'\\w' AND unicode THEN (classes ->> 'Alnum') || ontoshell.regex_marks()
            || E'_\u200C\u200D\u203F\u2040\u2054\uFE33\uFE34\uFE4D-\uFE4F\uFF3F'
        WHEN name = E'\\w' THEN 'A-Za-z0-9_'
        WHEN name = E'\\d' THEN classes ->> 'Digit'
        WHEN name IN (E'\\s', 'Space') THEN space
        WHEN name = E'\\h' THEN E'\\t\\u0020\u00A0\u1680\u180E\u2000-\u200A\u202F\u205F\u3000'
        WHEN name = E'\\v' THEN E'\\n-\\r\u0085\u2028\u2029'
        WHEN name IN ('M', 'IsM') THEN ontoshell.regex_marks()
        ELSE classes ->> name
    END;
END $$;

-- The letters that match one from `low` to `high` in another case. Some have more than two forms, such as sigma.
CREATE OR REPLACE FUNCTION ontoshell.other_cases(low int, high int, unicode boolean) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 10 AS $$
DECLARE
    families CONSTANT text[] := ARRAY['Σσς', 'Ssſ', E'Kk\u212A', 'Iiİı', 'Μμµ', 'Ββϐ', 'Θθϑϴ', 'Ππϖ', 'Φφϕ', 'Κκϰ',
        'Ρρϱ', 'Εεϵ', E'Åå\u212B', E'Ωω\u2126', 'ßẞ', 'Ǆǅǆ', 'Ǉǈǉ', 'Ǌǋǌ', 'Ǳǲǳ'];
BEGIN
    RETURN (
        SELECT coalesce(string_agg(DISTINCT other, ''), '')
        FROM generate_series(greatest(low, 65), least(high, CASE WHEN unicode THEN 125251 ELSE 122 END)) AS code,
            unnest(ARRAY[ontoshell.change_case(chr(code), true), ontoshell.change_case(chr(code), false)]
                || string_to_array((
                    SELECT family FROM unnest(families) AS family WHERE unicode AND strpos(family, chr(code)) > 0
                ), NULL)) AS other
        WHERE code NOT BETWEEN 55296 AND 57343 AND length(other) = 1 AND ascii(other) NOT BETWEEN low AND high);
END $$;

-- The character that a token stands for by itself. NULL if it is an operator or a class.
CREATE OR REPLACE FUNCTION ontoshell.regex_character(token text, in_class boolean) RETURNS int
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 3 AS $$
BEGIN
    RETURN CASE
        WHEN length(token) = 1 THEN CASE
            WHEN strpos(CASE WHEN in_class THEN '[]' ELSE E'\\^$.|?*+()[{' END, token) = 0 THEN ascii(token) END
        WHEN left(token, 1) <> E'\\' THEN NULL
        WHEN token ~ '^.u.{4}.u' THEN 65536 + (('x' || substr(token, 3, 4))::bit(16)::int - 55296) * 1024
            + ('x' || right(token, 4))::bit(16)::int - 56320
        WHEN token ~ '^.[ux][{]?[0-9A-Fa-f]{1,6}[}]?$' THEN
            ('x' || lpad(btrim(substr(token, 3), '{}'), 8, '0'))::bit(32)::int
        WHEN token ~ '^.0[0-7]' THEN (SELECT sum(digit::int * 8 ^ (place - 1))
            FROM string_to_table(reverse(substr(token, 3)), NULL) WITH ORDINALITY AS digits(digit, place))
        WHEN token ~ '^.c.' THEN ascii(right(token, 1)) # 64
        WHEN token ~ '^.[tnrfae]$' THEN ascii(translate(right(token, 1), 'tnrfae', E'\t\n\r\f\x07\x1B'))
        WHEN token COLLATE "C" ~ '^.[^A-Za-z0-9]$' THEN ascii(right(token, 1))
    END;
END $$;

-- What has no counterpart in PostgreSQL is refused by name.
CREATE OR REPLACE FUNCTION ontoshell.regex(java text) RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20 AS $$
DECLARE
    tokens text[] := ARRAY(SELECT piece[1] FROM regexp_matches(java COLLATE "C",
        E'\\\\Q(?:[^\\\\]|\\\\(?!E))*(?:\\\\E)?|\\\\[pPx]\\{[^}]*\\}|\\\\x..|\\\\0(?:[0-3][0-7]{2}|[0-7]{1,2})|\\\\[pPc]?.'
        || E'|\\\\u[dD][89abAB][0-9A-Fa-f]{2}\\\\u[dD][c-fC-F][0-9A-Fa-f]{2}|\\\\u[0-9A-Fa-f]{4}|\\{[0-9,]+\\}\\+?'
        || E'|\\(\\?<[A-Za-z][A-Za-z0-9]*>|\\(\\?[a-zA-Z-]*[:)]|\\(\\?(?:<?[=!]|>)|[*+?]\\+|\\[\\^?\\]?|&&|.', 'g') AS piece);
    place int := 0;
    flags text := '';
    outer_flags text[] := '{}';  -- to go back to as each open group closes
    in_class boolean := false;
    in_comment boolean := false;
    low int;  -- in brackets, the character before
    in_range boolean := false;
    any_case boolean := false;  -- for a back reference, which only a flag of the whole pattern reaches
    result text := '';
    token text;
    code int;
    members text;
    line_end text;
    refused text;
BEGIN
    WHILE place < cardinality(tokens) LOOP
        place := place + 1;
        token := tokens[place];
        IF flags ~ 'x' AND (in_comment OR token COLLATE "C" ~ E'^[#\\s]$') THEN
            in_comment := (in_comment OR token = '#') AND token NOT IN (E'\n', E'\r');
            CONTINUE;
        END IF;
        -- These stand for several characters, each of which is then taken by itself.
        IF token ~ E'^\\\\Q' OR (in_class AND token ~ '^[({*+?].') OR (NOT in_class AND token = '&&') THEN
            tokens := tokens[:place] || ARRAY(
                SELECT CASE WHEN each = '-' AND token !~ '^.Q' THEN each ELSE E'\\x{' || to_hex(ascii(each)) || '}' END
                FROM string_to_table(regexp_replace(token, E'^\\\\Q|\\\\E$', '', 'g'), NULL) AS each) || tokens[place + 1:];
            CONTINUE;
        END IF;
        IF in_class AND token = '-' AND low IS NOT NULL AND NOT in_range AND tokens[place + 1] <> ']' THEN
            in_range := true;
            CONTINUE;
        END IF;
        code := ontoshell.regex_character(token, in_class);
        members := CASE WHEN token ~ E'^\\\\[pPwWdDsShHvV]' THEN ontoshell.regex_class(token, flags ~ 'U') END;
        line_end := CASE WHEN flags ~ 'd' THEN E'\\n' ELSE E'\\n\\r\\u0085\\u2028\\u2029' END;
        IF code BETWEEN 55296 AND 57343 THEN
            refused := token || ', half of a surrogate pair';
        ELSIF code IS NOT NULL THEN
            token := CASE WHEN code BETWEEN 65 AND 90 OR code BETWEEN 97 AND 122 THEN chr(code)
                          ELSE E'\\U' || lpad(to_hex(code), 8, '0') END;
            members := CASE WHEN flags ~ 'i' THEN
                ontoshell.other_cases(CASE WHEN in_range THEN low ELSE code END, code, flags ~ '[uU]') ELSE '' END;
            -- The other cases go first, so that the character itself can still begin a range.
            token := CASE WHEN in_range THEN '-' || token || members WHEN in_class THEN members || token
                          WHEN members <> '' THEN '[' || members || token || ']' ELSE token END;
        ELSIF members IS NOT NULL THEN
            IF flags ~ 'i' AND members IN ('[:upper:]', '[:lower:]', 'A-Z', 'a-z') THEN
                members := CASE WHEN members ~ ':' THEN '[:upper:][:lower:]' ELSE 'A-Za-z' END;
            END IF;
            IF in_class AND token ~ '^.[PWDSHV]' THEN
                refused := CASE WHEN token !~ '^.[WDS]' OR flags ~ 'U' THEN token END;
                token := CASE right(token, 1) WHEN 'D' THEN E'\\u0001-/:-\\U0010FFFF'
                    WHEN 'S' THEN E'\\u0001-\\u0008\\u000E-\\u001F!-\\U0010FFFF'
                    ELSE E'\\u0001-/:-@\\u005B-\\u005E`{-\\U0010FFFF' END;
            ELSIF in_class THEN token := members;
            ELSE token := concat('[', CASE WHEN token ~ '^.[PWDSHV]' THEN '^' END, members, ']');
            END IF;
        ELSIF in_class THEN
            in_class := false;
            refused := nullif(token, ']') || ' inside brackets';
        ELSIF token LIKE '[%' THEN
            in_class := true;
        ELSIF token COLLATE "C" ~ E'^\\(\\?[dimsuxU]*(-[dimsuxU]*)?[:)]' THEN
            IF token LIKE '%:' THEN outer_flags := outer_flags || flags; END IF;
            flags := translate(flags || split_part(token, '-', 1), split_part(token, '-', 2) || '(?:)', '');
            token := CASE WHEN token LIKE '%:' THEN '(?:' ELSE '' END;
        ELSIF token ~ E'^\\(($|\\?<|\\?[=!])' THEN
            outer_flags := outer_flags || flags;
            token := regexp_replace(token, '[?]<.*>', '');
        ELSIF token = ')' AND outer_flags = '{}' THEN
            PERFORM ontoshell.fail('InvalidArgumentValue', 'The regular expression closes a group that is not open.');
        ELSIF token = ')' THEN
            flags := outer_flags[cardinality(outer_flags)];
            outer_flags := trim_array(outer_flags, 1);
        ELSIF token COLLATE "C" ~ E'^(\\\\[^bBAzZR1-9]|\\(.|.+\\+$)' THEN
            refused := token;
        ELSE
            any_case := any_case OR (token ~ '^.[1-9]$' AND flags ~ 'i');
            members := CASE WHEN token ~ '^.[bB]' AND flags ~ 'U' THEN '[' || ontoshell.regex_class(E'\\w', true) || ']' END;
            token := CASE
                WHEN token = '.' AND flags !~ 's' THEN '[^' || line_end || ']'
                WHEN token = '^' AND flags ~ 'm' THEN format(
                    E'(?:\\A|(?<=[%s]))(?=.)%s', line_end, CASE WHEN flags !~ 'd' THEN E'(?:(?<!\\r)|(?!\\n))' END)
                WHEN token = E'\\z' OR (token = '$' AND place = cardinality(tokens)) THEN E'\\Z'
                -- A carriage return and a line feed are one line end.
                WHEN token IN ('$', E'\\Z') THEN format(E'(?:\\Z|(?=(?:%s[%s])%s)%s)',
                    CASE WHEN flags !~ 'd' THEN E'\\r\\n|' END, line_end,
                    CASE WHEN token <> '$' OR flags !~ 'm' THEN E'\\Z' END,
                    CASE WHEN flags !~ 'd' THEN E'(?:(?<!\\r)|(?!\\n))' END)
                WHEN token = E'\\R' THEN E'(?:\\r\\n|[' || ontoshell.regex_class(E'\\v', false) || '])'
                WHEN token = E'\\b' AND flags ~ 'U' THEN format('(?:(?<=%1$s)(?!%1$s)|(?<!%1$s)(?=%1$s))', members)
                WHEN token = E'\\B' AND flags ~ 'U' THEN format('(?:(?<=%1$s)(?=%1$s)|(?<!%1$s)(?!%1$s))', members)
                WHEN token = E'\\b' THEN E'\\y'
                WHEN token = E'\\B' THEN E'\\Y'
                ELSE token
            END;
        END IF;
        IF refused IS NOT NULL THEN
            PERFORM ontoshell.fail('InvalidArgumentValue', format(
                'The regular expression uses %s, which the built-in engine does not support.', refused));
        END IF;
        low := CASE WHEN in_class AND NOT in_range THEN code END;
        in_range := false;
        result := result || token;
    END LOOP;
    IF any_case AND (java !~ E'^\\(\\?[a-zA-Z]*i' OR java ~ E'\\(\\?[a-zA-Z]*-') THEN
        PERFORM ontoshell.fail('InvalidArgumentValue', 'The regular expression uses a back reference where only a '
            || 'part ignores letter case, which the built-in engine does not support.');
    END IF;
    RETURN concat('(?s', CASE WHEN any_case THEN 'i' END, E')\\A(?:', result, E')\\Z',
                  CASE WHEN result ~ E'\\[:|\\\\[yY]' OR (any_case AND flags ~ '[uU]') THEN '(?#unicode)' END);
END $$;
