SHOW TABLES FROM sf;
--= contains: Contact
--= calls: 1
SELECT count(*) FROM information_schema.columns WHERE table_catalog = 'sf' AND table_schema = 'main';
--> 0
--= calls: 0
-- A probe for columns starts no scan.
SELECT * FROM sf.Account WHERE false;
--> (no rows)
--= requests: describe
