-- All that an edge sees of the database. Made afresh at each start, after the migrations.
CREATE SCHEMA edge;

CREATE VIEW edge.zones AS
SELECT id, name, server, fragments, algorithm FROM zones_zone
UNION ALL
SELECT -id, name, 'children', false, NULL FROM drills_rolledzone WHERE NOT is_ordinary;
CREATE VIEW edge.networks AS
SELECT network, false AS is_blocked FROM edge_listedaddress
UNION ALL
SELECT network, true FROM edge_blockednetwork;

-- A report is as services/edge/src/telemetry/report.rs writes it. Rows are locked in one order,
-- so that two edges cannot deadlock.
CREATE FUNCTION edge.store(edge_name text, edge_run bigint, report_number bigint, edge_health jsonb, report jsonb)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp  AS $$
BEGIN
    INSERT INTO telemetry_edge AS old (name, run, last_report, seen_at, health)
    VALUES (edge_name, edge_run, report_number, now(), edge_health)
    ON CONFLICT (name) DO UPDATE
    SET (run, last_report, seen_at, health) = (edge_run, report_number, now(), edge_health || jsonb_build_object(
        'dropped_at', CASE
            WHEN (edge_health->'dropped_rows')::bigint > (old.run = edge_run)::int * (old.health->'dropped_rows')::bigint
            THEN to_jsonb(now()) ELSE old.health->'dropped_at'
        END
    ))
    WHERE old.run <> edge_run OR old.last_report < report_number;
    IF NOT FOUND THEN
        -- It is stored already: the edge did not hear our answer.
        RETURN;
    END IF;

    WITH tallies AS (
        SELECT to_timestamp(minute) AS start, subject->>'source' AS source, subject->>'server' AS server,
               coalesce(zone.name, '') AS zone, coalesce(zone.algorithm, '') AS algorithm, counts, buckets
        FROM jsonb_to_recordset(report->'tallies') AS sent(minute bigint, subject jsonb, counts jsonb, buckets jsonb)
        LEFT JOIN edge.zones AS zone ON zone.id = (subject->'zone')::bigint
    ), totals AS (
        INSERT INTO telemetry_zonetotal AS old (zone, source, server, measure, algorithm, count)
        SELECT zone, source, server, key, max(algorithm), sum(value::bigint)
        FROM tallies, jsonb_each(counts)
        GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
        ON CONFLICT (zone, source, server, measure) DO UPDATE SET count = old.count + excluded.count
    )
    INSERT INTO telemetry_tally AS old (grain, source, measure, start, server, algorithm, bucket, count)
    SELECT grain, source, measure, date_trunc(grain, start, 'UTC'), server, algorithm, bucket, sum(count)
    FROM unnest('{minute,hour,day}'::text[]) AS grain, tallies, LATERAL (
        SELECT key, 0, value::bigint FROM jsonb_each(counts)
        UNION ALL
        SELECT value->>0, (value->1)::integer, (value->2)::bigint FROM jsonb_array_elements(buckets)
    ) AS counted(measure, bucket, count)
    GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1, 2, 3, 4, 5, 6, 7
    ON CONFLICT (grain, source, measure, start, server, algorithm, bucket)
    DO UPDATE SET count = old.count + excluded.count;

    INSERT INTO telemetry_network AS old (network, last_seen, buffer, queries, counts)
    SELECT network, now(), buffer, coalesce((counts->'queries')::bigint, 0), counts
    FROM jsonb_to_recordset(report->'networks') AS sent(network text, buffer integer, counts jsonb)
    ORDER BY network
    ON CONFLICT (network) DO UPDATE SET
        last_seen = now(),
        buffer = greatest(old.buffer, excluded.buffer),
        queries = old.queries + excluded.queries,
        counts = old.counts || (
            SELECT jsonb_object_agg(key, value::bigint + coalesce((old.counts->key)::bigint, 0))
            FROM jsonb_each(excluded.counts)
        );

    INSERT INTO telemetry_exchange (
        at, server, source, network, zone, algorithm, label, name, type, transport, buffer, dnssec_ok, cookie,
        rcode, query_bytes, full_bytes, sent_bytes, cut, exceeded_mtu, inferred, after_ms, weight
    )
    SELECT to_timestamp((sent->'at')::float8), sent#>>'{subject,server}', sent#>>'{subject,source}', network,
           coalesce(zone.name, ''), coalesce(zone.algorithm, ''), sent#>>'{watched,label}', sent#>>'{watched,name}',
           type, transport, buffer, dnssec_ok, cookie,
           rcode, query_bytes, full_bytes, sent_bytes, cut, exceeded_mtu, inferred, after_ms, weight
    FROM jsonb_array_elements(report->'rows') AS sent
    CROSS JOIN jsonb_populate_record(NULL::telemetry_exchange, sent - 'at')
    LEFT JOIN edge.zones AS zone ON zone.id = (sent#>'{subject,zone}')::bigint
    ORDER BY 1;
END
$$;
