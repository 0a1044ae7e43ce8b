-- What the pages, the exports and Grafana all read: aggregates, and no raw row.
-- Made afresh at each start, after the migrations. The functions have only their caller's rights.
CREATE SCHEMA findings;

-- Each grain holds every exchange, so add up only rows of one.
CREATE VIEW findings.tallies AS
SELECT grain, source, measure, start, server, algorithm, bucket, count FROM telemetry_tally;

CREATE VIEW findings.zone_totals AS
SELECT zone, algorithm, source, server, measure, count FROM telemetry_zonetotal;

CREATE VIEW findings.networks AS
SELECT network, last_seen, buffer, queries, counts FROM telemetry_network;

-- An edge reports at least every five seconds. Its counts of what it let go run from its start.
CREATE VIEW findings.edges AS
SELECT name, seen_at > now() - interval '20 seconds' AS reporting, seen_at,
       to_timestamp(run / 1e6) AS started_at, figures.*
FROM telemetry_edge, jsonb_to_record(health) AS figures(
    connections bigint, cache_bytes bigint, memory_bytes bigint, peak_memory_bytes bigint,
    backend_queries bigint, backend_failures bigint, unread_datagrams bigint,
    ignored_messages bigint, unsent_replies bigint, evicted_connections bigint, dropped_rows bigint,
    dropped_at timestamptz
);

CREATE VIEW findings.zone_health AS
SELECT algorithm, count(*) AS zones,
       count(*) FILTER (WHERE check_problem || publication_problem <> '') AS broken,
       min(checked_at) AS oldest_check, min(expires_at) FILTER (WHERE expect <> 'bogus') AS first_expiry
FROM zones_zone WHERE server = 'children' AND algorithm IS NOT NULL AND NOT is_off GROUP BY algorithm;

-- The edges are those of services/edge/src/telemetry/counts.rs.
CREATE VIEW findings.buckets (histogram, up_to, label) AS VALUES
    ('size', 512, 'up to 512'), ('size', 1232, 'to 1,232'), ('size', 1452, 'to 1,452'),
    ('size', 1472, 'to 1,472'), ('size', 4096, 'to 4,096'), ('size', 16384, 'to 16,384'), ('size', 65535, 'larger'),
    ('buffer', 0, 'no EDNS'), ('buffer', 1231, 'under 1,232'), ('buffer', 1232, '1,232'),
    ('buffer', 1452, '1,233 to 1,452'), ('buffer', 4095, '1,453 to 4,095'), ('buffer', 4096, '4,096'),
    ('buffer', 65535, 'over 4,096'),
    ('fallback_ms', 1, 'within 1 ms'), ('fallback_ms', 10, 'within 10 ms'), ('fallback_ms', 50, 'within 50 ms'),
    ('fallback_ms', 100, 'within 100 ms'), ('fallback_ms', 250, 'within 250 ms'),
    ('fallback_ms', 1000, 'within 1 s'), ('fallback_ms', 10000, 'within 10 s');

-- The finest grain that is still kept for this moment; see retention.py.
CREATE FUNCTION findings.grain(moment timestamptz) RETURNS text LANGUAGE sql STABLE RETURN CASE
    WHEN moment > now() - interval '2 hours' THEN 'minute'
    WHEN moment > now() - interval '2 days' THEN 'hour'
    ELSE 'day'
END;

CREATE FUNCTION findings.period_of(moment timestamptz) RETURNS timestamptz LANGUAGE sql STABLE
RETURN date_trunc(findings.grain(moment), moment, 'UTC');

CREATE FUNCTION findings.is_among(server text, wanted text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN wanted IN ('all', server) OR wanted = 'authoritative' AND server NOT IN ('resolver', 'strict');

-- The subqueries have each bound worked out once. The planner then expects few rows and would sort
-- them, so those who add them up forbid that.
CREATE FUNCTION findings.chosen(since timestamptz, until timestamptz, asker text, asked text)
RETURNS SETOF findings.tallies LANGUAGE sql STABLE AS $$
    SELECT * FROM findings.tallies
    WHERE grain = (SELECT findings.grain(since)) AND start BETWEEN (SELECT findings.period_of(since)) AND (SELECT until)
      AND source = asker AND findings.is_among(server, asked)
$$;

-- The measures that tables show as columns. docs/telemetry.md defines each.
CREATE TYPE findings.measures AS (
    queries bigint, udp bigint, tcp bigint, with_valid_cookie bigint, failed bigint,
    signed_answers bigint, signed_answer_bytes bigint,
    truncated bigint, cut_by_buffer bigint, cut_by_limit bigint, cut_as_unproved bigint,
    cut_by_budget bigint, cut_as_busy bigint, cut_as_any bigint,
    tcp_fallbacks bigint, fallback_microseconds bigint, never_retried bigint, not_followed bigint,
    fragmented bigint, repeated_unchanged bigint, repeated_smaller bigint, repeated_over_tcp bigint
);

CREATE FUNCTION findings.as_columns(counts jsonb) RETURNS findings.measures LANGUAGE sql STABLE
RETURN jsonb_populate_record(
    (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)::findings.measures, counts
);

-- Zones without an algorithm, and names in no zone, are under "none".
CREATE FUNCTION findings.by_algorithm(since timestamptz, until timestamptz, asker text, asked text)
RETURNS TABLE (algorithm text, measures findings.measures) LANGUAGE sql STABLE SET enable_sort = off AS $$
    SELECT coalesce(nullif(algorithm, ''), 'none'), findings.as_columns(jsonb_object_agg(measure, count))
    FROM (
        SELECT algorithm, measure, sum(count) AS count FROM findings.chosen(since, until, asker, asked)
        WHERE measure = ANY (ARRAY(SELECT jsonb_object_keys(to_jsonb(findings.as_columns('{}')))))
        GROUP BY 1, 2
    ) AS sums
    GROUP BY 1
$$;

CREATE FUNCTION findings.histogram(name text, since timestamptz, until timestamptz, asker text, asked text)
RETURNS TABLE (algorithm text, up_to integer, label text, count bigint) LANGUAGE sql STABLE SET enable_sort = off AS $$
    SELECT coalesce(nullif(algorithm, ''), 'none'), up_to, label, count
    FROM (
        SELECT algorithm, bucket, sum(count)::bigint AS count FROM findings.chosen(since, until, asker, asked)
        WHERE measure = name GROUP BY 1, 2
    ) AS sums
    JOIN findings.buckets ON (histogram, up_to) = (name, bucket)
$$;

-- A row for every period, the empty ones too.
CREATE FUNCTION findings.timeline(since timestamptz, until timestamptz, asker text, asked text)
RETURNS TABLE ("time" timestamptz, udp bigint, tcp bigint, truncated bigint, tcp_fallbacks bigint, fragmented bigint, failed bigint)
LANGUAGE sql STABLE SET timezone = 'UTC' SET enable_sort = off AS $$
    WITH sums AS (
        SELECT start AS period, measure, sum(count) AS count FROM findings.chosen(since, until, asker, asked)
        WHERE measure IN ('udp', 'tcp', 'truncated', 'tcp_fallbacks', 'fragmented', 'failed')
        GROUP BY 1, 2
    )
    SELECT period, udp, tcp, truncated, tcp_fallbacks, fragmented, failed
    FROM generate_series(findings.period_of(since), least(until, now()), ('1 ' || findings.grain(since))::interval) AS period
    LEFT JOIN (SELECT period, jsonb_object_agg(measure, count) AS counts FROM sums GROUP BY 1) AS filled USING (period)
    CROSS JOIN findings.as_columns(coalesce(counts, '{}'))
$$;

-- The busiest networks that were seen since then. Their counts are running totals.
CREATE FUNCTION findings.resolvers(since timestamptz, most integer)
RETURNS TABLE (network text, last_seen timestamptz, largest_buffer integer, measures findings.measures)
LANGUAGE sql STABLE AS $$
    SELECT network, last_seen, buffer, findings.as_columns(counts)
    FROM (SELECT * FROM findings.networks WHERE last_seen >= since ORDER BY queries DESC, network LIMIT most) AS busiest
$$;

CREATE VIEW findings.drills AS
SELECT id, started_at, ended_at, state, kind, method, from_algorithm, to_algorithm, ttl, mistake, zone FROM drills_drill;

CREATE VIEW findings.drill_phases AS
SELECT drill_id AS drill, number, number + 1 || '. ' || name AS phase, began_at,
       answer_bytes, denial_bytes, keys_bytes, udp - truncated AS over_udp, tcp AS over_tcp
FROM drills_phase;

CREATE VIEW findings.drill_sightings AS
SELECT drill_id AS drill, number, witness, secure, insecure, bogus, failed, first_bogus_at, last_bogus_at
FROM drills_sighting JOIN drills_phase ON id = phase_id;

-- With no id, the latest.
CREATE FUNCTION findings.chosen_drill(wanted text) RETURNS text LANGUAGE sql STABLE
RETURN (SELECT id FROM findings.drills WHERE trim(wanted) IN ('', id) ORDER BY started_at DESC LIMIT 1);
