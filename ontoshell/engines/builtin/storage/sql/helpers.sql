-- What storage needs on the server. A later release may replace these, but must keep each callable.

-- Keeps the labels' tables in step after an UPDATE of a graph's node table. The argument is the graph's id.
-- It looks the labels up itself because another session may have added one while the UPDATE waited.
CREATE OR REPLACE FUNCTION ontoshell.copy_updates() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    label record;
    lost bigint[];
BEGIN
    FOR label IN
        SELECT l.name, l.relation FROM ontoshell.label l
        WHERE l.graph = TG_ARGV[0]::integer AND NOT l.is_type AND l.name = ANY (ARRAY(
            SELECT unnest(labels) FROM old_nodes UNION SELECT unnest(labels) FROM new_nodes))
        ORDER BY l.id
    LOOP
        lost := ARRAY(
            SELECT id FROM old_nodes WHERE label.name = ANY (labels)
            EXCEPT SELECT id FROM new_nodes WHERE label.name = ANY (labels));
        IF cardinality(lost) > 0 THEN
            EXECUTE format('DELETE FROM ontoshell.%I WHERE id IN (SELECT unnest($1))', label.relation)
            USING lost;
            IF to_regclass('ontoshell.observation') IS NOT NULL THEN  -- from format 2
                PERFORM ontoshell.observe(TG_ARGV[0]::integer, label.relation, 'unlabelled', '{}');
            END IF;
        END IF;
        EXECUTE format(
            'INSERT INTO ontoshell.%I SELECT id, labels, props FROM new_nodes WHERE $1 = ANY (labels)
             ON CONFLICT (id) DO UPDATE SET labels = excluded.labels, props = excluded.props', label.relation)
        USING label.name;
    END LOOP;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION ontoshell.copy_deletes() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    label record;
BEGIN
    FOR label IN
        SELECT l.relation FROM ontoshell.label l
        WHERE l.graph = TG_ARGV[0]::integer AND NOT l.is_type
            AND l.name = ANY (ARRAY(SELECT DISTINCT unnest(labels) FROM old_nodes))
        ORDER BY l.id
    LOOP
        EXECUTE format('DELETE FROM ontoshell.%I WHERE id IN (SELECT id FROM old_nodes)', label.relation);
    END LOOP;
    RETURN NULL;
END $$;

-- Deferred, for a row that lacked a required property when it was written: a later clause may have set it.
-- The arguments are the keys.
CREATE OR REPLACE FUNCTION ontoshell.require_properties() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    complete boolean;
BEGIN
    EXECUTE format('SELECT props ?& $2 FROM %s WHERE id = $1', TG_RELID::regclass)
    INTO complete USING NEW.id, TG_ARGV;
    IF NOT complete THEN
        RAISE check_violation USING MESSAGE = 'a required property is missing', CONSTRAINT = TG_NAME;
    END IF;
    RETURN NULL;
END $$;
