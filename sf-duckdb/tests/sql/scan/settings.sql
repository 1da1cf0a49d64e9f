-- The settings' defaults, and that a bad value fails at SET.
.detached
.also-cli

SELECT name, input_type, value FROM duckdb_settings() WHERE name IN (
    'sf_aggregate_pushdown', 'sf_auto_bulk_threshold', 'sf_auto_probe', 'sf_bulk_chunks', 'sf_bulk_poll_budget',
    'sf_bulk_require_predicate', 'sf_datetime_type', 'sf_decimal_scale', 'sf_force_transport', 'sf_pushdown',
    'sf_query_mode', 'sf_quota_cache_seconds', 'sf_quota_enabled', 'sf_quota_enforce', 'sf_quota_fail_open',
    'sf_quota_min_remaining', 'sf_quota_reserve_pct', 'sf_relationship_depth', 'sf_relationships',
    'sf_retry_backoff_ms', 'sf_retry_max', 'sf_schema_source', 'sf_timeout_read_s') ORDER BY name;
--> sf_aggregate_pushdown | BOOLEAN | true
--> sf_auto_bulk_threshold | BIGINT | 50000
--> sf_auto_probe | BOOLEAN | true
--> sf_bulk_chunks | BIGINT | 1
--> sf_bulk_poll_budget | BIGINT | 600
--> sf_bulk_require_predicate | BOOLEAN | false
--> sf_datetime_type | VARCHAR | timestamp
--> sf_decimal_scale | BIGINT | 6
--> sf_force_transport | VARCHAR | auto
--> sf_pushdown | BOOLEAN | true
--> sf_query_mode | VARCHAR | query
--> sf_quota_cache_seconds | BIGINT | 60
--> sf_quota_enabled | BOOLEAN | true
--> sf_quota_enforce | BOOLEAN | true
--> sf_quota_fail_open | BOOLEAN | true
--> sf_quota_min_remaining | BIGINT | 1000
--> sf_quota_reserve_pct | BIGINT | 10
--> sf_relationship_depth | BIGINT | 1
--> sf_relationships | VARCHAR | off
--> sf_retry_backoff_ms | BIGINT | 1500
--> sf_retry_max | BIGINT | 10
--> sf_schema_source | VARCHAR | describe
--> sf_timeout_read_s | BIGINT | 150

SET sf_force_transport = 'soap';
--= error: Binder Error: sf_force_transport must be one of auto, rest, bulk
SET sf_query_mode = 'all';
--= error: Binder Error: sf_query_mode must be one of query, queryAll
SET sf_schema_source = 'guess';
--= error: Binder Error: sf_schema_source must be one of
SET sf_relationships = 'child';
--= error: Binder Error: sf_relationships must be one of
SET sf_datetime_type = 'text';
--= error: Binder Error: sf_datetime_type must be one of
SET sf_retry_max = NULL;
--= error: Binder Error: sf_retry_max must be a whole number
SELECT current_setting('sf_force_transport');
--> auto

SELECT function_name FROM duckdb_functions()
WHERE (function_name LIKE 'salesforce%' OR function_name = 'sf_url_encode')
  AND (coalesce(description, '') = '' OR len(examples) = 0 OR len(categories) = 0);
--> (no rows)
SELECT parameters FROM duckdb_functions() WHERE function_name = 'salesforce_scan';
--> [catalog, object, filter, query_mode, transport, chunks]
SELECT sf_url_encode('Name = ''é'' & a-b_c.~'), sf_url_encode(NULL);
--> Name%20%3D%20%27%C3%A9%27%20%26%20a-b_c.~ | NULL
