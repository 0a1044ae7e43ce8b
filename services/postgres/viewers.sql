-- Anyone who can see a dashboard can send any SQL as Grafana's role.

ALTER ROLE grafana CONNECTION LIMIT 10;
REVOKE TEMPORARY ON DATABASE pqdns FROM PUBLIC;
REVOKE CONNECT ON DATABASE postgres, template1 FROM PUBLIC;

-- With these a viewer could hold the worker's locks, or fill the disk.
SELECT format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', oid::regprocedure),
       format('GRANT EXECUTE ON FUNCTION %s TO signer', oid::regprocedure)
FROM pg_proc
WHERE pronamespace = 'pg_catalog'::regnamespace
  AND proname ~ '^(pg_(try_)?advisory_.*|lo_(creat|create|from_bytea)|pg_logical_emit_message)$' \gexec

CREATE SCHEMA IF NOT EXISTS viewers;
DROP TABLE IF EXISTS viewers.login;
CREATE TABLE viewers.login AS SELECT rolpassword FROM pg_authid WHERE rolname = 'grafana';

-- PostgreSQL lets a role lift its own timeout and change its own password. This undoes both,
-- and the worker calls it every few seconds.
CREATE OR REPLACE FUNCTION viewers.restrain() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    password text := (SELECT rolpassword FROM viewers.login);
    wanted CONSTANT text[] := '{statement_timeout=3s,default_transaction_read_only=on,temp_file_limit=64MB}';
    setting text;
BEGIN
    PERFORM pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE usename = 'grafana' AND xact_start < now() - interval '5 seconds';

    IF password IS DISTINCT FROM (SELECT rolpassword FROM pg_authid WHERE rolname = 'grafana')
        OR ARRAY[wanted::text] <> ARRAY(SELECT setconfig::text FROM pg_db_role_setting WHERE setrole = 'grafana'::regrole)
    THEN
        PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'grafana';
        EXECUTE format('ALTER ROLE grafana PASSWORD %L', password);
        ALTER ROLE grafana IN DATABASE pqdns RESET ALL;
        ALTER ROLE grafana RESET ALL;
        FOREACH setting IN ARRAY wanted LOOP
            EXECUTE format('ALTER ROLE grafana SET %I = %L', VARIADIC string_to_array(setting, '='));
        END LOOP;
    END IF;
END
$$;
GRANT USAGE ON SCHEMA viewers TO signer;
SELECT viewers.restrain();
