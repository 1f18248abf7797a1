// Model-written, before any estimate was seen. One query a line. Every third is held out from tuning.
MATCH (p:Person) WHERE p.age > 55 AND p.income > 55000 RETURN p.uid
MATCH (p:Person) WHERE p.community = 3 AND p.city = 'City 3' RETURN p.uid
MATCH (p:Person) WHERE p.plan = 'pro' AND p.age < 45 RETURN p.uid
MATCH (p:Person) WHERE p.income > p.age * 1250 AND toLower(p.name) STARTS WITH 'ana' RETURN p.uid
MATCH (a:Person)-[:FOLLOWS]->(b:Person) WHERE b.verified = true RETURN a.uid
MATCH (a:Person)-[r:FOLLOWS]->(b:Person) WHERE r.since < 2014 AND r.weight > 0.8 RETURN a.uid
MATCH (a:Person)-[:FOLLOWS]->(b:Person) WHERE a.community = b.community RETURN a.uid, b.uid
MATCH (a:Person)-[:FOLLOWS]->(b:Person) WHERE a.city <> b.city AND a.karma > b.karma RETURN a.uid, b.uid
MATCH (a:Person)-[:FOLLOWS]->(b:Person) WHERE abs(a.age - b.age) < 2 RETURN a.uid, b.uid
MATCH (a:Person)-[:FOLLOWS]->(b:Person)-[:FOLLOWS]->(a) RETURN a.uid, b.uid
MATCH (a:Person)-[:FOLLOWS]->(b:Person)-[:FOLLOWS]->(c:Person)-[:FOLLOWS]->(a) WHERE a.city = 'City 2' RETURN a.uid
MATCH (a:Person)-[:FOLLOWS]->(b:Person)-[:BOUGHT]->(p:Product)<-[:BOUGHT]-(a) RETURN p.sku
MATCH (a:Person {community: 30})-[:FOLLOWS]->(b:Person)-[:FOLLOWS]->(c:Person)<-[:FOLLOWS]-(a) RETURN c.uid
MATCH (a:Person)-[:FOLLOWS]->(b:Person) WHERE NOT (b)-[:FOLLOWS]->(a) RETURN a.uid
MATCH (p:Person) WHERE NOT (p)<-[:FOLLOWS]-() RETURN p.uid
MATCH (p:Person) WHERE (p)-[:FOLLOWS]->(:Person {verified: true}) AND NOT (p)-[:BOUGHT]->() RETURN p.uid
MATCH (p:Person {city: 'City 7'}) OPTIONAL MATCH (p)<-[:FOLLOWS]-(f:Person) OPTIONAL MATCH (p)-[:BOUGHT]->(x:Product) RETURN p.uid, f.uid, x.sku
MATCH (x:Product) OPTIONAL MATCH (x)<-[b:BOUGHT]-(p:Person) WHERE b.stars = 5 RETURN x.sku, p.uid
MATCH (p:Person) OPTIONAL MATCH (p)-[:BOUGHT]->(x:Product) WITH p, x WHERE x IS NULL RETURN p.uid
MATCH (p:Person) WHERE EXISTS { MATCH (p)-[b:BOUGHT]->(x:Product) WHERE b.stars = 1 AND x.price > 150 } RETURN p.uid
MATCH (p:Person) WHERE COUNT { (p)<-[:FOLLOWS]-() } > 100 RETURN p.uid
MATCH (p:Person {verified: true}) CALL (p) { MATCH (p)<-[:FOLLOWS]-(f:Person) RETURN f ORDER BY f.karma DESC LIMIT 5 } MATCH (f)-[:FOLLOWS]->(x) RETURN x.uid
MATCH (a:Person {uid: 17})-[:FOLLOWS*1..3]->(b:Person) RETURN b.uid
MATCH (a:Person {uid: 4242})-[:FOLLOWS*1..4]->(b:Person) RETURN DISTINCT b.uid
MATCH p = (a:Person {community: 40})-[:FOLLOWS*1..3]->(b:Person) WHERE all(r IN relationships(p) WHERE r.since < 2013) RETURN b.uid
MATCH p = (a:Person {uid: 99})-[:FOLLOWS*2..4]->(b:Person) WHERE all(n IN nodes(p) WHERE n.age < 45) RETURN b.uid
MATCH (x:Product)-[:ABOUT]->(:Topic)-[:SUBTOPIC_OF*0..]->(t:Topic) RETURN x.sku, t.name
MATCH (t:Topic {name: 'Topic 2'})<-[:SUBTOPIC_OF*]-(:Topic)<-[:ABOUT]-(:Product)<-[:BOUGHT]-(p:Person) RETURN p.uid
MATCH (a:Person {uid: 5}), (b:Person {uid: 7777}) MATCH p = shortestPath((a)-[:FOLLOWS*]-(b)) RETURN length(p)
MATCH (a:Person {uid: 8}), (b:Person {community: 45}) WHERE a <> b MATCH p = shortestPath((a)-[:FOLLOWS*..4]->(b)) RETURN length(p)
MATCH (a:Person {uid: 11}), (b:Person {uid: 9001}) MATCH p = allShortestPaths((a)-[:FOLLOWS*]-(b)) RETURN length(p)
MATCH (p:Person) RETURN p.community, p.city, count(*) AS n
MATCH (p:Person)-[:BOUGHT]->(x:Product) RETURN p.city, x.brand, count(*) AS n
MATCH (:Person {city: 'City 11'})-[:FOLLOWS]->(b:Person) RETURN DISTINCT b.uid
MATCH (a:Person {community: 20})-[:FOLLOWS]->(:Person)-[:FOLLOWS]->(c:Person) RETURN DISTINCT a.uid, c.uid
MATCH (p:Person)<-[:FOLLOWS]-(:Person) WITH p, count(*) AS fans WHERE fans > 50 RETURN p.uid
MATCH (x:Product)<-[b:BOUGHT]-(:Person) WITH x, avg(b.stars) AS stars, count(*) AS n WHERE stars > 4 AND n > 3 RETURN x.sku
MATCH (p:Person)-[:BOUGHT]->(x:Product) WITH p, sum(x.price) AS spent WHERE spent > 600 RETURN p.uid
MATCH (p:Person)<-[:FOLLOWS]-(:Person) WITH p, count(*) AS fans ORDER BY fans DESC LIMIT 10 MATCH (p)<-[:FOLLOWS]-(f:Person) RETURN f.uid
MATCH (p:Person) WITH p ORDER BY p.karma DESC LIMIT 5 MATCH (p)<-[:FOLLOWS]-(f:Person)-[:BOUGHT]->(x:Product) RETURN x.sku
MATCH (x:Product) WITH x ORDER BY x.price LIMIT 20 MATCH (x)<-[:BOUGHT]-(p:Person) RETURN p.uid
MATCH (a:Person {community: 35})-[:FOLLOWS]->(:Person)<-[:FOLLOWS]-(b:Person) RETURN a.uid, b.uid
MATCH (a:Person)-[:FOLLOWS]->(:Person)<-[:FOLLOWS]-(b:Person) RETURN a.uid, b.uid
MATCH (x:Product {sku: 0})<-[:BOUGHT]-(:Person)-[:BOUGHT]->(y:Product) RETURN y.sku
MATCH (x:Product {sku: 1500})<-[:BOUGHT]-(:Person)-[:FOLLOWS]->(:Person)-[:BOUGHT]->(y:Product) RETURN y.sku
MATCH (a:Person {verified: true}), (b:Person) WHERE a.income = b.income RETURN a.uid, b.uid
MATCH (a:Person {uid: 1}), (t:Topic) RETURN a.name, t.name
UNWIND range(1, 500) AS uid MATCH (p:Person {uid: uid})-[:FOLLOWS]->(f:Person) RETURN f.uid
MATCH (p:Person)-[:BOUGHT]->(x:Product) WITH p, collect(x.sku) AS skus WHERE size(skus) > 15 UNWIND skus AS sku RETURN sku
MATCH (p:Person {verified: true}) RETURN p.uid AS uid UNION MATCH (p:Person) WHERE p.karma > 150 RETURN p.uid AS uid
MATCH (a:Protein {family: 3})-[:BINDS]->(b:Protein)-[:BINDS]->(c:Protein {family: 4})-[:BINDS]->(a) RETURN a.code
MATCH (a:Protein)-[:BINDS]->(b:Protein)-[:BINDS]->(a) WHERE a.family = b.family RETURN a.code
// Those that may be slow.
MATCH (a:Protein)-[:BINDS]->(b:Protein)-[:BINDS]->(c:Protein)-[:BINDS]->(d:Protein), (a)-[:BINDS]->(c), (a)-[:BINDS]->(d), (b)-[:BINDS]->(d) RETURN count(*)
MATCH (a:Protein)-[:BINDS]->(b:Protein)-[:BINDS]->(c:Protein)-[:BINDS]->(a) RETURN count(*)
MATCH (a:Person {uid: 17})-[:FOLLOWS*1..6]-(b:Person) RETURN count(*)
MATCH (a:Person)-[:FOLLOWS]->(h:Person)<-[:FOLLOWS]-(b:Person)-[:FOLLOWS]->(k:Person)<-[:FOLLOWS]-(a) WHERE a.age + b.age > h.age + k.age RETURN count(*)
MATCH (a:Person)-[:BOUGHT]->(:Product)<-[:BOUGHT]-(b:Person)-[:BOUGHT]->(y:Product) RETURN a.uid, count(DISTINCT y) AS n ORDER BY n DESC LIMIT 10
