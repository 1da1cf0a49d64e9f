use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The shape of the answer to a Bulk job's `resultPages` call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResultPages {
    /// `resultChunks[].resultLink`, relative to the version: what orgs send.
    Live,
    /// `resultPages[].resultUrl` with `nextRecordsUrl`: the guide's example.
    Documented,
    /// The same with `nextRecordUrl`: the guide's table.
    DocumentedSingular,
    /// 404, which leaves paging by locator.
    Refused,
}

/// Declares each switch once, with its description and its default.
macro_rules! switches {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $default:expr,)*) => {
        /// The org's settings and limits, and a choice for each behaviour of Salesforce that is
        /// not known for certain. A client should be right under all of them.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Switches {
            $(
                $(#[$doc])*
                #[doc = concat!("\n\nDefault: `", stringify!($default), "`.")]
                pub $name: $type,
            )*
        }

        impl Default for Switches {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }
    };
}

switches! {
    /// Each refresh returns a new refresh token. Replaying a used one revokes them all.
    rotate_refresh_tokens: bool = false,
    /// A refresh ends the sessions that came before it.
    refresh_ends_sessions: bool = false,
    /// The refresh flow needs the client secret.
    require_client_secret: bool = false,
    /// The only JWT audience accepted. Without it, Salesforce's two and the emulator's URL are.
    jwt_audience: Option<String> = None,
    /// The password flow is allowed.
    password_flow: bool = true,
    /// The login host is a My Domain, which the client-credentials flow needs.
    my_domain: bool = true,
    /// A session ends after this many idle seconds on the server's clock.
    session_seconds: u32 = 7200,
    /// The `instance_url` of token replies, in place of the emulator's URL.
    instance_url: Option<String> = None,

    /// API calls allowed in 24 hours.
    daily_api_limit: u64 = 1_000_000,
    /// Bulk query jobs allowed in 24 hours.
    daily_query_jobs: u64 = 10_000,
    /// Requests beyond this many at once are refused.
    concurrent_limit: Option<usize> = None,
    /// The user may read `/limits` and the record counts.
    limits_allowed: bool = true,
    /// `Sforce-Limit-Info` carries a second pair.
    limit_info_per_app: bool = false,
    /// Record counts are this multiple of the truth, since they are a cached estimate.
    record_count_factor: f64 = 1.0,
    /// Replies are compressed for clients that accept gzip.
    gzip: bool = true,
    /// `If-Modified-Since` notices changes to fields. It may miss those made by permissions.
    describe_notices_changes: bool = true,

    /// The most rows on a REST page.
    page_size: usize = 2000,
    /// `Sforce-Query-Options: batchSize` has an effect.
    honour_batch_size: bool = true,
    /// The most rows of a child subquery before it needs a cursor of its own.
    child_page_size: usize = 200,
    /// Two custom long text fields cut a page to 200 rows.
    long_text_shrinks_pages: bool = true,
    /// A file field cuts a page to one row.
    one_blob_per_page: bool = false,
    /// File fields hold base64 in place of a path.
    inline_blobs: bool = false,
    /// A cursor accepts offsets that the server did not hand out.
    computed_offsets: bool = true,
    /// A cursor answers 401 to every session but the one that opened it.
    cursors_die_with_session: bool = false,
    /// Later pages show current values and skip deleted rows, in place of a snapshot.
    cursors_show_changes: bool = true,
    /// The key prefix of cursor ids.
    cursor_prefix: String = "0r8".to_owned(),
    /// An absent parent is `null`, in place of a record of nulls.
    absent_parent_is_null: bool = true,
    /// A subquery without rows is `null`, in place of an empty result.
    no_children_is_null: bool = true,
    /// Whole numbers of `int` fields end in `.0`.
    ints_as_doubles: bool = false,

    /// A query whose filter matches more rows than this times out, unless a `LIMIT` keeps it below.
    query_timeout_rows: Option<u64> = None,
    /// A query with more comparisons than this is too complicated.
    max_conditions: Option<usize> = None,
    /// A query with more selected fields than this is too complicated.
    max_fields: Option<usize> = None,
    /// Rows come in a scrambled order wherever `ORDER BY` leaves it open.
    shuffle_rows: bool = false,
    /// `!=`, `NOT IN` and `NOT` keep rows where the field is null.
    negations_keep_nulls: bool = true,
    /// `<` and `<=` keep rows where the field is null.
    less_than_keeps_nulls: bool = false,
    /// `IN (null, ..)` keeps rows where the field is null.
    null_in_list_matches: bool = true,
    /// `''` means null.
    empty_text_is_null: bool = true,
    /// Text literals are trimmed before they are compared.
    trim_literals: bool = false,
    /// Letter case is ignored beyond ASCII too.
    fold_non_ascii: bool = true,
    /// Comparisons ignore the accents of Latin letters.
    ignore_accents: bool = false,
    /// Refuses fractions and more than 32 bits against `int` fields, and over 18 digits anywhere.
    strict_number_literals: bool = true,
    /// `DESC` alone puts nulls first.
    nulls_first_when_descending: bool = true,
    /// `GROUP BY` and `COUNT_DISTINCT` merge text that differs only in case.
    groups_merge_case: bool = true,
    /// `MIN` and `MAX` order Ids as `ORDER BY` does, in place of ignoring case.
    id_extremes_follow_order: bool = true,
    /// `SUM` over no values is null, in place of 0.
    empty_sum_is_null: bool = true,
    /// A grouped `Account.Name` is keyed by its whole path, in place of `Name`.
    group_keys_keep_path: bool = false,
    /// How much of each currency one unit of the org's own buys.
    currency_rates: BTreeMap<String, f64> =
        [("USD", 1.0), ("EUR", 0.8), ("JPY", 150.0)].map(|(code, rate)| (code.into(), rate)).into(),

    /// The user may use the Bulk API.
    bulk_allowed: bool = true,
    /// How many polls find a job still in progress.
    job_polls: u32 = 0,
    /// What `resultPages` answers.
    result_pages: ResultPages = ResultPages::Live,
    /// The approximate size of a result chunk.
    bulk_chunk_bytes: u64 = 32_000_000,
    /// The rows of a result chunk, in place of a size.
    bulk_chunk_rows: Option<u64> = None,
    /// A finished job reports `numberRecordsProcessed`.
    job_reports_row_count: bool = true,
    /// A null cell is `""`, in place of nothing.
    csv_quotes_nulls: bool = true,
    /// A result without rows still has its header.
    csv_header_when_empty: bool = true,
    /// A checkbox of an absent parent is `false`, in place of empty.
    csv_absent_boolean_is_false: bool = false,

    /// Bulk write batches allowed in 24 hours.
    daily_bulk_batches: u64 = 15_000,
    /// The user may hard-delete over Bulk.
    hard_delete_allowed: bool = true,
    /// Bulk write jobs report every row as created, and neither parse nor store any. For
    /// benchmarks.
    discard_ingest: bool = false,

    /// Deleting a row moves its `SystemModstamp`.
    delete_moves_modstamp: bool = true,
    /// Undeleting a row moves its `SystemModstamp`.
    undelete_moves_modstamp: bool = true,
    /// getDeleted refuses a start over 15 days back, in place of answering with what is left.
    old_deletions_refused: bool = false,
    /// The most Ids that getDeleted and getUpdated return.
    replication_id_limit: usize = 600_000,
    /// Filters posted with a report run replace the saved ones, in place of adding to them.
    report_filters_replace: bool = true,

    /// Replies take the time that the wide-area profile gives them.
    wan: bool = false,
    /// Rendered and compressed pages are kept, so that repeating a read costs almost nothing.
    cache_pages: bool = false,
}
