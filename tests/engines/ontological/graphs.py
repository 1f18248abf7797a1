"""Graphs that use what only Ontological has: a hierarchy, roles, vectors, a mapped table, and TypeQL."""

FLEET = """
SELECT og_create_type('default', 'Vehicle', 'entity', '{}', true);
SELECT og_add_property('default', 'Vehicle', 'plate', 'string', true, true);
SELECT og_add_property('default', 'Vehicle', 'seats', 'int');
SELECT og_create_type('default', 'Car', 'entity', '{Vehicle}');
SELECT og_create_type('default', 'Taxi', 'entity', '{Car}');
SELECT og_create_type('default', 'Van', 'entity', '{Vehicle}');
SELECT og_add_property('default', 'Van', 'load', 'float');
SELECT og_add_embedding('default', 'Van', 'shape', 2);
SELECT og_create_type('default', 'Driver', 'entity');
SELECT og_create_type('default', 'USES', 'relation');
SELECT og_add_role('default', 'USES', 'user', 'Driver', 0);
SELECT og_add_role('default', 'USES', 'used', 'Vehicle', 1);
SELECT og_create_type('default', 'OWNS', 'relation', '{USES}');
SELECT og_create_edge('default', 'OWNS', ann, car, '{"since": 2020}'),
       og_create_edge('default', 'USES', ann, van), og_create_edge('default', 'USES', bo, van),
       og_create_edge('default', 'USES', bo, taxi)
FROM og_create_node('default', 'Driver', '{"name": "Ann", "tags": ["a", 2.0], "gone": null}') ann,
     og_create_node('default', 'Driver', '{"name": "Bo"}') bo,
     og_create_node('default', 'Car', '{"plate": "c", "seats": 4}') car,
     og_create_node('default', 'Taxi', '{"plate": "t", "seats": 10}') taxi,
     og_create_node('default', 'Van', '{"plate": "v", "load": 2, "shape": "[1, 0.1]"}') van;
"""

CUSTOMERS = """
CREATE TABLE customers (no int PRIMARY KEY, full_name text);
INSERT INTO customers SELECT i, 'c' || i FROM generate_series(1, 1500) i;
SELECT og_create_type('default', 'Customer', 'entity');
SELECT og_add_property('default', 'Customer', 'name', 'string');
SELECT og_add_property('default', 'Customer', 'unmapped', 'int');
SELECT og_map_table('default', 'customers', 'Customer', 'no', '{"name": "full_name"}');
"""

TYPEQL = """
SELECT og_typeql_script('default', $$define
    attribute name, value string;
    attribute since, value datetime;
    entity person, owns name, plays employment:employee;
    entity company, owns name, plays employment:employer;
    relation contract @abstract;
    relation employment sub contract, relates employer, relates employee, owns since;$$);
SELECT og_typeql('default', $$insert $a isa person, has name "Ann"; $c isa company, has name "Acme";
    (employer: $c, employee: $a) isa employment, has since 2020-01-02T03:04:00;$$);
"""
