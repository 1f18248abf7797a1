// Model-written, before any estimate was seen. One query a line. Every third is held out from tuning.
MATCH (o:Order) WHERE o.shippedDate > o.requiredDate RETURN o.orderID
MATCH (o:Order) WHERE o.shipCountry = 'Germany' AND o.shipCity = 'Cunewalde' RETURN o.orderID
MATCH (p:Product) WHERE p.unitsInStock + p.unitsOnOrder <= p.reorderLevel * 2 RETURN p.productName
MATCH (c:Customer) WHERE toLower(c.contactTitle) CONTAINS 'sales' RETURN c.companyName
MATCH (o:Order) WHERE substring(o.orderDate, 0, 7) = '1997-07' AND o.freight > 20 RETURN o.orderID
MATCH (o:Order)-[d:ORDERS]->(p:Product) WHERE d.quantity * d.unitPrice > 2000 RETURN o.orderID
MATCH (o:Order)-[d:ORDERS]->(p:Product) WHERE d.unitPrice < p.unitPrice RETURN o.orderID
MATCH (c:Customer)-[:PURCHASED]->(o:Order) WHERE c.city = o.shipCity RETURN o.orderID
MATCH (c:Customer)-[:PURCHASED]->(:Order)-[:ORDERS]->(:Product)<-[:SUPPLIES]-(s:Supplier) WHERE c.country = s.country RETURN c.customerID
MATCH (e:Employee)-[:SOLD]->(o:Order)<-[:PURCHASED]-(c:Customer) WHERE e.city = c.city RETURN o.orderID
MATCH (c:Customer {customerID: 'SAVEA'})-[:PURCHASED]->(:Order)-[d:ORDERS]->(p:Product) RETURN p.productName
MATCH (c:Customer {customerID: 'CENTC'})-[:PURCHASED]->(:Order)-[:ORDERS]->(p:Product)<-[:ORDERS]-(o:Order) RETURN o.orderID
MATCH (k:Category {categoryName: 'Seafood'})<-[:PART_OF]-(:Product)<-[d:ORDERS]-(o:Order) WHERE d.discount > 0 RETURN o.orderID
MATCH (a:Product)<-[:ORDERS]-(o:Order)-[:ORDERS]->(b:Product), (a)-[:PART_OF]->(k:Category)<-[:PART_OF]-(b) RETURN o.orderID
MATCH (c:Customer)-[:PURCHASED]->(a:Order)-[:ORDERS]->(p:Product)<-[:ORDERS]-(b:Order)<-[:PURCHASED]-(c) RETURN p.productID
MATCH (e:Employee)-[:SOLD]->(a:Order)<-[:PURCHASED]-(c:Customer)-[:PURCHASED]->(b:Order)<-[:SOLD]-(e) RETURN c.customerID
MATCH (s:Supplier)-[:SUPPLIES]->(a:Product)<-[:ORDERS]-(o:Order)-[:ORDERS]->(b:Product)<-[:SUPPLIES]-(s) RETURN o.orderID
MATCH (a:Order)-[:ORDERS]->(p:Product)<-[:ORDERS]-(b:Order)-[:ORDERS]->(q:Product)<-[:ORDERS]-(a) RETURN a.orderID
MATCH (c:Customer) WHERE NOT (c)-[:PURCHASED]->(:Order) RETURN c.companyName
MATCH (o:Order) WHERE NOT (o)-[:ORDERS]->(:Product)-[:PART_OF]->(:Category {categoryName: 'Beverages'}) RETURN o.orderID
MATCH (o:Order) WHERE (o)-[:ORDERS]->(:Product {discontinued: true}) RETURN o.orderID
MATCH (c:Customer) OPTIONAL MATCH (c)-[:PURCHASED]->(o:Order) WHERE o.freight > 200 RETURN c.customerID, o.orderID
MATCH (e:Employee) OPTIONAL MATCH (e)-[:SOLD]->(o:Order) OPTIONAL MATCH (e)-[:IN_TERRITORY]->(t:Territory) RETURN e.lastName, o.orderID, t.territoryID
MATCH (p:Product) OPTIONAL MATCH (p)<-[d:ORDERS]-(o:Order) WHERE d.quantity > 90 RETURN p.productID, o.orderID
MATCH (c:Customer) WHERE EXISTS { MATCH (c)-[:PURCHASED]->(o:Order) WHERE o.shippedDate IS NULL } RETURN c.customerID
MATCH (o:Order) WHERE COUNT { (o)-[:ORDERS]->() } >= 5 RETURN o.orderID
MATCH (k:Category) CALL (k) { MATCH (k)<-[:PART_OF]-(p:Product) RETURN p ORDER BY p.unitPrice DESC LIMIT 2 } MATCH (p)<-[:ORDERS]-(o) RETURN o.orderID
MATCH (e:Employee)-[:REPORTS_TO*]->(b:Employee) RETURN e.lastName, b.lastName
MATCH (b:Employee {lastName: 'Buchanan'})<-[:REPORTS_TO*0..]-(e:Employee)-[:SOLD]->(o:Order) RETURN o.orderID
MATCH (p:Product {productName: 'Chai'})-[:ORDERS*1..4]-(q:Product) RETURN q.productID
MATCH path = (p:Product {productName: 'Tofu'})-[:ORDERS*2..4]-(q:Product) WHERE all(r IN relationships(path) WHERE r.quantity >= 30) RETURN q.productID
MATCH (a:Customer {customerID: 'ALFKI'}), (b:Customer) WHERE a <> b MATCH p = shortestPath((a)-[:PURCHASED|ORDERS*]-(b)) RETURN length(p)
MATCH (a:Customer {customerID: 'BONAP'}), (b:Supplier) MATCH p = allShortestPaths((a)-[:PURCHASED|ORDERS|SUPPLIES*..5]-(b)) RETURN length(p)
MATCH (c:Customer)-[:PURCHASED]->(:Order)-[:ORDERS]->(p:Product) RETURN DISTINCT c.customerID, p.productID
MATCH (o:Order) RETURN o.shipCountry, o.shipCity, count(*) AS n
MATCH (e:Employee)-[:SOLD]->(o:Order) RETURN e.lastName, substring(o.orderDate, 0, 7) AS month, count(*) AS n
MATCH (a:Product)<-[:ORDERS]-(:Order)-[:ORDERS]->(b:Product) WITH a, b, count(*) AS n WHERE n >= 4 RETURN a.productID, b.productID
MATCH (c:Customer)-[:PURCHASED]->(:Order)-[d:ORDERS]->(:Product) WITH c, sum(d.quantity * d.unitPrice) AS spent WHERE spent > 30000 RETURN c.customerID
MATCH (o:Order)-[:ORDERS]->(:Product)-[:PART_OF]->(k:Category) WITH o, count(DISTINCT k) AS kinds WHERE kinds > 3 RETURN o.orderID
MATCH (c:Customer)-[:PURCHASED]->(o:Order) WITH c, count(o) AS n ORDER BY n DESC LIMIT 3 MATCH (c)-[:PURCHASED]->(:Order)-[:ORDERS]->(p:Product) RETURN p.productID
MATCH (o:Order) WITH o ORDER BY o.freight DESC LIMIT 10 MATCH (o)<-[:PURCHASED]-(:Customer)-[:PURCHASED]->(x:Order) RETURN x.orderID
MATCH (p:Product)<-[:ORDERS]-(:Order) WITH p, count(*) AS n ORDER BY n LIMIT 5 MATCH (p)<-[:ORDERS]-(o:Order) RETURN o.orderID
MATCH (a:Order)-[:SHIPPED_BY]->(:Shipper)<-[:SHIPPED_BY]-(b:Order) WHERE a.shipCountry = b.shipCountry RETURN a.orderID, b.orderID
MATCH (a:Customer)-[:PURCHASED]->(:Order)-[:ORDERS]->(:Product)<-[:ORDERS]-(:Order)<-[:PURCHASED]-(b:Customer) RETURN a.customerID, b.customerID
MATCH (a:Customer)-[:PURCHASED]->(:Order)-[:ORDERS]->(:Product)<-[:ORDERS]-(:Order)<-[:PURCHASED]-(b:Customer) RETURN DISTINCT a.customerID, b.customerID
MATCH (c:Customer), (s:Supplier) WHERE c.city = s.city RETURN c.customerID, s.supplierID
MATCH (e:Employee {country: 'UK'}), (s:Shipper) RETURN e.lastName, s.companyName
UNWIND ['Germany', 'USA', 'Norway'] AS country MATCH (o:Order) WHERE o.shipCountry = country RETURN o.orderID
MATCH (c:Customer) RETURN c.city AS city UNION MATCH (o:Order) RETURN o.shipCity AS city
MATCH (s:Supplier)-[:SUPPLIES]->(p:Product) WITH s, collect(p) AS products WHERE size(products) > 3 UNWIND products AS p MATCH (p)<-[:ORDERS]-(o:Order) RETURN o.orderID
MATCH (r:Region)<-[:IN_REGION]-(:Territory)<-[:IN_TERRITORY]-(e:Employee)-[:SOLD]->(o:Order) WHERE o.shipCountry IN ['USA', 'Canada'] RETURN r.regionID
// Those that may be slow.
MATCH (p:Product {productName: 'Chai'})-[:ORDERS*1..10]-(q:Product) RETURN count(*)
MATCH (a:Order)-[:SHIPPED_BY]->(:Shipper)<-[:SHIPPED_BY]-(b:Order)<-[:SOLD]-(:Employee)-[:SOLD]->(c:Order)-[:ORDERS]->(:Product)<-[:ORDERS]-(d:Order) WHERE a.freight + b.freight < c.freight + d.freight RETURN count(*)
MATCH (a:Order)-[:ORDERS]->(:Product)<-[:ORDERS]-(:Order)-[:ORDERS]->(:Product)<-[:ORDERS]-(:Order)-[:ORDERS]->(:Product)<-[:ORDERS]-(:Order)-[:ORDERS]->(:Product)<-[:ORDERS]-(a) RETURN count(*)
