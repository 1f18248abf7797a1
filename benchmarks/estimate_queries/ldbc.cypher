// Model-written, before any estimate was seen. One query a line. Every third is held out from tuning.
MATCH (p:Person) WHERE p.gender = 'female' AND p.browserUsed = 'Firefox' RETURN p.id
MATCH (m:Message) WHERE m.length > 80 AND m.imageFile IS NULL RETURN m.id
MATCH (m:Post) WHERE m.content CONTAINS 'About' AND m.language = 'uz' RETURN m.id
MATCH (t:Tag) WHERE toLower(t.name) STARTS WITH 'john' RETURN t.name
MATCH (p:Person) WHERE 'zh' IN p.speaks AND size(p.email) > 1 RETURN p.id
MATCH (c:Comment) WHERE c.creationDate % 86400000 < 3600000 RETURN c.id
MATCH (a:Person)-[:KNOWS]-(b:Person) WHERE a.browserUsed = b.browserUsed RETURN a.id, b.id
MATCH (m:Post)-[:HAS_CREATOR]->(p:Person) WHERE m.locationIP <> p.locationIP RETURN m.id
MATCH (m:Comment)-[:HAS_CREATOR]->(p:Person) WHERE m.browserUsed = p.browserUsed RETURN m.id
MATCH (f:Forum)-[r:HAS_MEMBER]->(p:Person) WHERE r.joinDate - f.creationDate < 864000000 RETURN f.id, p.id
MATCH (p:Person)-[l:LIKES]->(m:Message) WHERE l.creationDate < m.creationDate + 86400000 RETURN m.id
MATCH (c:Comment)-[:REPLY_OF]->(m:Message) WHERE c.length > m.length RETURN c.id
MATCH (a:Person)-[:KNOWS]-(b:Person)-[:KNOWS]-(c:Person)-[:KNOWS]-(a) RETURN a.id, b.id, c.id
MATCH (f:Forum)-[:CONTAINER_OF]->(m:Post)-[:HAS_CREATOR]->(p:Person)<-[:HAS_MODERATOR]-(f) RETURN m.id
MATCH (a:Person)-[:LIKES]->(m:Post)-[:HAS_CREATOR]->(b:Person)-[:KNOWS]-(a) RETURN m.id
MATCH (a:Person)-[:KNOWS]->(b:Person), (a)-[:HAS_INTEREST]->(t:Tag)<-[:HAS_INTEREST]-(b) RETURN t.name
MATCH (m:Post)-[:HAS_CREATOR]->(p:Person)-[:IS_LOCATED_IN]->(:City)-[:IS_PART_OF]->(c:Country)<-[:IS_LOCATED_IN]-(m) RETURN m.id
MATCH (a:Person)-[:KNOWS]-(b:Person)-[:STUDY_AT]->(u:University)<-[:STUDY_AT]-(a) RETURN u.name
MATCH (a:Person)-[:KNOWS]-(b:Person)-[:KNOWS]-(c:Person) WHERE a <> c AND NOT (a)-[:KNOWS]-(c) RETURN a.id, c.id
MATCH (t:Tag) WHERE NOT (t)<-[:HAS_TAG]-() AND (t)<-[:HAS_INTEREST]-() RETURN t.name
MATCH (m:Post) WHERE NOT (m)<-[:REPLY_OF]-() AND (m)<-[:LIKES]-() RETURN m.id
MATCH (p:Person) OPTIONAL MATCH (p)<-[:HAS_CREATOR]-(c:Comment) OPTIONAL MATCH (p)-[:LIKES]->(m) RETURN p.id, c.id, m.id
MATCH (f:Forum) OPTIONAL MATCH (f)-[:HAS_MEMBER]->(p:Person) WITH f, p WHERE p IS NULL RETURN f.id
MATCH (m:Post) OPTIONAL MATCH (m)<-[:REPLY_OF]-(c:Comment) WHERE c.length > 50 RETURN m.id, c.id
MATCH (p:Person) WHERE EXISTS { MATCH (p)<-[:HAS_CREATOR]-(m:Post) WHERE m.length > 150 } RETURN p.id
MATCH (f:Forum) WHERE COUNT { (f)-[:CONTAINER_OF]->() } > 15 RETURN f.title
MATCH (p:Person) CALL (p) { MATCH (p)<-[:HAS_CREATOR]-(m:Post) RETURN m ORDER BY m.creationDate DESC LIMIT 3 } RETURN p.id, m.id
MATCH (c:Comment)-[:REPLY_OF*]->(m:Post) RETURN c.id, m.id
MATCH (t:Tag)-[:HAS_TYPE|IS_SUBCLASS_OF*0..]->(c:TagClass) RETURN t.id, c.name
MATCH (c:TagClass {name: 'Person'})<-[:IS_SUBCLASS_OF*0..]-(:TagClass)<-[:HAS_TYPE]-(t:Tag) RETURN t.name
MATCH (a:Person {id: 4398046511333})-[:KNOWS*1..3]-(b:Person) RETURN b.id
MATCH (a:Person {id: 143})-[:KNOWS*1..3]-(b:Person) RETURN DISTINCT b.id
MATCH p = (a:Person {firstName: 'John'})-[:KNOWS*1..4]-(b:Person) WHERE all(r IN relationships(p) WHERE r.creationDate < 1280000000000) RETURN b.id
MATCH (a:Person {id: 143}), (b:Person) WHERE a <> b MATCH p = shortestPath((a)-[:KNOWS*]-(b)) RETURN length(p)
MATCH (a:Person {id: 150}), (b:Person {gender: 'female'}) WHERE a <> b MATCH p = allShortestPaths((a)-[:KNOWS*..4]-(b)) RETURN length(p)
MATCH (a:Person {id: 228}), (b:Person) WHERE a <> b MATCH p = shortestPath((a)-[:KNOWS*..6]-(b)) WHERE length(p) > 2 RETURN b.id
MATCH (m:Message)-[:HAS_TAG]->(t:Tag) RETURN t.name, count(*) AS uses
MATCH (p:Person)-[:HAS_INTEREST]->(t:Tag)-[:HAS_TYPE]->(c:TagClass) RETURN p.gender, c.name, count(*) AS n
MATCH (m:Message)-[:IS_LOCATED_IN]->(c:Country) RETURN DISTINCT c.name, m.browserUsed
MATCH (a:Person)<-[:HAS_CREATOR]-(:Comment)-[:REPLY_OF]->(:Message)-[:HAS_CREATOR]->(b:Person) RETURN a.id, b.id, count(*) AS n
MATCH (p:Person)<-[:HAS_CREATOR]-(m:Message) WITH p, count(m) AS n WHERE n > 100 RETURN p.id
MATCH (t:Tag)<-[:HAS_INTEREST]-(p:Person) WITH t, count(p) AS n WHERE n = 1 RETURN t.name
MATCH (f:Forum)-[:CONTAINER_OF]->(m:Post) WITH f, avg(m.length) AS mean WHERE mean > 20 RETURN f.id
MATCH (p:Person)-[:KNOWS]-() WITH p, count(*) AS d ORDER BY d DESC LIMIT 5 MATCH (p)-[:KNOWS]-()-[:KNOWS]-(x) RETURN x.id
MATCH (c:TagClass)<-[:HAS_TYPE]-(t:Tag) WITH c, count(t) AS n ORDER BY n DESC LIMIT 3 MATCH (c)<-[:HAS_TYPE]-(t:Tag) RETURN t.name
MATCH (m:Post)<-[:LIKES]-() WITH m, count(*) AS n ORDER BY n DESC LIMIT 10 MATCH (m)<-[:LIKES]-(p)-[:HAS_INTEREST]->(t) RETURN t.name
MATCH (a:Person)<-[:HAS_MEMBER]-(f:Forum)-[:HAS_MEMBER]->(b:Person) RETURN a.id, b.id
MATCH (c:Country {name: 'India'})<-[:IS_LOCATED_IN]-(m:Message)-[:HAS_TAG]->(t:Tag)<-[:HAS_INTEREST]-(p:Person) RETURN p.id
MATCH (a:Person), (b:Person) WHERE a.lastName = b.lastName AND a.id < b.id RETURN a.id, b.id
MATCH (a:Continent), (b:Person {firstName: 'Jose'}) RETURN a.name, b.id
MATCH (p:Person)-[:HAS_INTEREST]->(t:Tag) WITH p, collect(t.name) AS tags WHERE size(tags) > 40 UNWIND tags AS tag RETURN p.id, tag
MATCH (p:Person)-[:WORK_AT]->(o:Company) RETURN o.name AS name UNION MATCH (p:Person)-[:STUDY_AT]->(o:University) RETURN o.name AS name
MATCH (p:Person {id: 143})--(x)--(y) RETURN id(y)
MATCH (f:Forum)-[:HAS_TAG]->(t:Tag)<-[:HAS_TAG]-(m:Post)<-[:CONTAINER_OF]-(f) WHERE f.title STARTS WITH 'Wall' RETURN m.id
// Those that may be slow.
MATCH (a:Person {id: 143})-[:KNOWS*1..9]-(b:Person) RETURN count(*)
MATCH (a:Tag)-[:HAS_TYPE]->(:TagClass)<-[:HAS_TYPE]-(b:Tag) WHERE size(a.name) + size(b.name) = 30 RETURN count(*)
MATCH (a:Post)-[:IS_LOCATED_IN]->(c:Country)<-[:IS_LOCATED_IN]-(b:Post), (c)<-[:IS_LOCATED_IN]-(d:Comment) WHERE a.length + b.length < d.length RETURN count(*)
MATCH (a:Person)-[:KNOWS]-(b:Person)-[:KNOWS]-(c:Person)-[:KNOWS]-(d:Person)-[:KNOWS]-(e:Person)-[:KNOWS]-(f:Person)-[:KNOWS]-(g:Person)-[:KNOWS]-(a) RETURN count(*)
MATCH (a:Person)<-[:HAS_MEMBER]-(:Forum)-[:HAS_MEMBER]->(b:Person)<-[:HAS_MEMBER]-(:Forum)-[:HAS_MEMBER]->(c:Person)<-[:HAS_MEMBER]-(f:Forum) RETURN count(DISTINCT f)
MATCH (a:Person)-[:HAS_INTEREST]->(:Tag)<-[:HAS_INTEREST]-(b:Person)-[:HAS_INTEREST]->(:Tag)<-[:HAS_INTEREST]-(c:Person) RETURN count(*)
