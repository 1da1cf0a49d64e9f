//! The boundary with C++: the only module with unsafe code.
//!
//! Errors cross as values. cxx turns a C++ exception into an `Err`, and [`exports`] does the same
//! for a panic.

#![allow(unsafe_code)]

mod arrow;
mod exports;
mod scalar;
pub mod side;
pub mod write;

use std::ffi::c_void;

use exports::*;

use crate::attach::Attached;
use crate::reader::Reader;
use crate::session::ConnectionState;
use crate::source::Source;

unsafe extern "C-unwind" {
    fn salesforce_register(loader: *mut c_void);
}

/// The entry point that DuckDB calls.
///
/// # Safety
///
/// `loader` must be the `ExtensionLoader` of the DuckDB version that this library was built for.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn salesforce_duckdb_cpp_init(loader: *mut c_void) {
    // SAFETY: the caller's promise is all that the function needs.
    unsafe { salesforce_register(loader) }
}

#[cxx::bridge(namespace = "duckdb::salesforce")]
pub mod ffi {
    /// The SQL types that Rust tells apart.
    #[derive(Debug)]
    enum Kind {
        Null,
        Boolean,
        Integer,
        Double,
        Decimal,
        Text,
        Date,
        Time,
        Timestamp,
        /// TIMESTAMPTZ.
        Instant,
        /// As a parameter, VARCHAR[].
        List,
        Struct,
        /// As a parameter, any type; as a value, any other type.
        Any,
    }

    /// A SQL value.
    #[derive(Clone)]
    struct Scalar {
        kind: Kind,
        /// As DuckDB prints it; empty for NULL and lists.
        text: String,
        /// Days or microseconds, for dates and times.
        ticks: i64,
        items: Vec<Scalar>,
    }

    #[derive(Clone)]
    struct Named {
        name: String,
        value: Scalar,
    }

    struct StoredSecret {
        name: String,
        scopes: Vec<String>,
        options: Vec<Named>,
    }

    struct OptionSpec {
        name: String,
        secret: bool,
    }

    struct SettingSpec {
        name: String,
        description: String,
        kind: Kind,
        initial: String,
    }

    struct ParameterSpec {
        name: String,
        kind: Kind,
    }

    struct FunctionSpec {
        name: String,
        description: String,
        example: String,
        positional: Vec<ParameterSpec>,
        required: usize,
        named: Vec<ParameterSpec>,
    }

    enum Lookup {
        /// A missing object is an error.
        Required,
        /// The name may belong to something else, such as a file.
        Tentative,
        /// Only if the columns are known without a call.
        Known,
    }

    enum Role {
        Field,
        Constant,
        Call,
    }

    /// An expression over the fields of one object.
    struct Node {
        role: Role,
        /// A field's dotted path, or the name of a function or operator; empty if opaque.
        name: String,
        /// The type of the result, with the digits on each side of the point if it is a number.
        kind: Kind,
        whole_digits: u8,
        scale: u8,
        value: Scalar,
        arguments: Vec<Node>,
        /// For people to read; set for conditions and for the root.
        sql: String,
    }

    /// A column or struct member by position, and those of its own members that are used.
    struct Member {
        index: usize,
        /// Empty when all of it is used.
        only: Vec<Member>,
        /// Whether `only` is one path, whose end is wanted as a column of its own.
        extracted: bool,
    }

    struct SortKey {
        key: Node,
        descending: bool,
        nulls_first: bool,
    }

    /// What a query takes from a source. DuckDB applies the filters, order, limit and join keys
    /// again; with groups or aggregates, those are the columns.
    struct Request {
        columns: Vec<Member>,
        filters: Vec<Node>,
        order: Vec<SortKey>,
        limited: bool,
        limit: u64,
        keys: Vec<Named>,
        groups: Vec<Node>,
        aggregates: Vec<Node>,
        /// Why an aggregate above this scan is left to DuckDB.
        local_aggregate: String,
    }

    struct AggregateVerdict {
        pushed: bool,
        reason: String,
    }

    enum Step {
        Batch,
        Waiting,
        Done,
    }

    #[namespace = ""]
    unsafe extern "C++" {
        type ArrowArray;
        type ArrowSchema;
    }

    unsafe extern "C++" {
        include!("host.hpp");

        type Host;
        fn check_interrupt(self: &Host) -> Result<()>;
        fn allows_external_access(self: &Host) -> Result<bool>;
        fn setting(self: &Host, name: &str) -> Result<String>;
        fn secrets(self: &Host) -> Result<Vec<StoredSecret>>;
        fn catalog<'a>(self: &'a Host, alias: &str) -> Result<&'a Attached>;
        fn state(self: &Host) -> Result<&ConnectionState>;
    }

    extern "Rust" {
        type ConnectionState;
        fn new_connection_state() -> Box<ConnectionState>;
        fn end_statement(self: &ConnectionState);

        fn option_specs() -> Result<Vec<OptionSpec>>;
        fn setting_specs() -> Result<Vec<SettingSpec>>;
        fn function_specs() -> Result<Vec<FunctionSpec>>;
        fn check_setting(index: usize, value: &Scalar) -> Result<()>;
        fn pushdown_enabled(host: &Host) -> Result<bool>;
        fn url_encode(text: &[u8]) -> String;

        type Attached;
        fn attach(host: &Host, path: &str, options: Vec<Named>) -> Result<Box<Attached>>;
        fn list_objects(host: &Host, attached: &Attached) -> Result<Vec<String>>;
        /// A box, or null.
        fn find_object(
            host: &Host,
            attached: &Attached,
            name: &str,
            lookup: Lookup,
        ) -> Result<*mut Source>;

        type Source;
        fn bind_function(host: &Host, name: &str, arguments: Vec<Named>) -> Result<Box<Source>>;
        unsafe fn export_source_schema(
            host: &Host,
            source: &Source,
            out: *mut ArrowSchema,
        ) -> Result<()>;
        fn is_object(self: &Source) -> bool;
        fn object_name(self: &Source) -> &str;
        fn column_name(self: &Source, index: usize) -> &str;
        fn id_column(self: &Source) -> usize;
        fn holds_ids(self: &Source, path: &str) -> bool;
        fn widen_id(source: &Source, path: &str, text: &str, in_range: bool) -> Result<String>;
        fn judge_aggregate(
            host: &Host,
            source: &Source,
            request: &Request,
        ) -> Result<AggregateVerdict>;
        fn leaves_rows_to_engine(source: &Source, request: &Request) -> Result<bool>;
        /// With `record`, the plan becomes the connection's last scan.
        fn explain_scan(
            host: &Host,
            source: &Source,
            request: &Request,
            record: bool,
        ) -> Result<Vec<Named>>;

        type Reader;
        fn start_reading(host: &Host, source: &Source, request: &Request) -> Result<Box<Reader>>;
        fn read_files(
            host: &Host,
            source: &Source,
            field: &str,
            ids: Vec<String>,
        ) -> Result<Box<Reader>>;
        unsafe fn export_reader_schema(
            host: &Host,
            reader: &Reader,
            out: *mut ArrowSchema,
        ) -> Result<()>;
        unsafe fn next_batch(
            reader: &Reader,
            out: *mut ArrowArray,
            number: &mut u64,
        ) -> Result<Step>;
        fn progress(reader: &Reader) -> Result<f64>;
    }
}
