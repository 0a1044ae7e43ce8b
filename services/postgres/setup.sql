-- Roles and schemas. Safe to run again. psql takes the passwords from the environment.
\getenv signer_password PQDNS_SIGNER_PASSWORD
\getenv webapp_password PQDNS_WEBAPP_PASSWORD
\getenv edge_password PQDNS_EDGE_PASSWORD
\getenv grafana_password PQDNS_GRAFANA_PASSWORD

SELECT format('CREATE ROLE %I LOGIN', name)
FROM unnest(ARRAY['signer', 'webapp', 'edge', 'grafana']) AS name WHERE to_regrole(name) IS NULL \gexec
ALTER ROLE signer PASSWORD :'signer_password';
ALTER ROLE webapp PASSWORD :'webapp_password';
ALTER ROLE edge PASSWORD :'edge_password';
ALTER ROLE grafana PASSWORD :'grafana_password';

SELECT 'CREATE DATABASE pqdns OWNER signer'
WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = 'pqdns') \gexec
-- Compiling a query takes longer than any of ours runs.
ALTER DATABASE pqdns SET jit = off;
\connect pqdns
\ir viewers.sql

\set server root
\getenv password PQDNS_ROOT_PASSWORD
\ir server.sql
\set server parent
\getenv password PQDNS_PARENT_PASSWORD
\ir server.sql
\set server children
\getenv password PQDNS_CHILDREN_PASSWORD
\ir server.sql
