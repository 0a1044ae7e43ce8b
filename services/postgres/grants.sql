-- All that the other roles may touch. Run after the migrations; a new table starts closed.
REVOKE ALL ON ALL TABLES IN SCHEMA public FROM webapp;
GRANT SELECT ON zones_zone, zones_zonefile, maintainers_token, auth_user, telemetry_exchange TO webapp;
GRANT SELECT, INSERT, UPDATE, DELETE ON lookup_listedresolver, edge_listedaddress TO webapp;
GRANT SELECT ON edge_blockednetwork, operations_secondary, probe_checkup TO webapp;
GRANT SELECT, UPDATE (claimed_at) ON probe_pooledkit TO webapp;
GRANT SELECT, INSERT, UPDATE ON probe_run, probe_verdictcount TO webapp;
GRANT SELECT, INSERT, UPDATE ON drills_drill, drills_phase, drills_sighting TO webapp;
GRANT SELECT, INSERT ON drills_auditentry TO webapp;
-- Locking a row takes the right to change a column.
GRANT SELECT, INSERT, UPDATE (about) ON drills_rolledzone TO webapp;
GRANT SELECT, INSERT, UPDATE, DELETE ON django_session TO webapp;
-- Django hashes a password anew at login when its hasher has changed.
GRANT UPDATE (last_login, password) ON auth_user TO webapp;

GRANT USAGE ON SCHEMA findings TO webapp, grafana;
GRANT SELECT ON ALL TABLES IN SCHEMA findings TO webapp, grafana;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA edge FROM PUBLIC;
GRANT USAGE ON SCHEMA edge TO edge;
GRANT SELECT ON ALL TABLES IN SCHEMA edge TO edge;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA edge TO edge;
