//! A second connection to the caller's database, whose results arrive as Arrow batches.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::{RecordBatch, StructArray};
use cxx::UniquePtr;

use super::ffi::Host;
use crate::error::Result;

#[cxx::bridge(namespace = "duckdb::salesforce")]
pub mod ffi {
    #[derive(Clone)]
    struct SchemaFacts {
        catalog: String,
        schema: String,
        /// Whether DuckDB itself stores the catalog.
        is_native: bool,
        is_temporary: bool,
        is_read_only: bool,
    }

    struct ColumnFacts {
        name: String,
        /// Whether it is a TIMESTAMPTZ.
        is_zoned: bool,
    }

    /// A view exists, and has neither comment nor columns.
    struct TableFacts {
        exists: bool,
        comment: String,
        columns: Vec<ColumnFacts>,
    }

    #[namespace = ""]
    unsafe extern "C++" {
        type ArrowArray = crate::bridge::ffi::ArrowArray;
        type ArrowSchema = crate::bridge::ffi::ArrowSchema;
    }

    unsafe extern "C++" {
        include!("side_connection.hpp");

        type Host = crate::bridge::ffi::Host;
        /// Whether the user has begun a transaction.
        fn is_in_transaction(host: &Host) -> Result<bool>;
        fn has_temporary_table(host: &Host, name: &str) -> Result<bool>;
        /// The schema that a path of up to two names means to this connection. It need not exist.
        fn resolve_schema(host: &Host, path: &[String]) -> Result<SchemaFacts>;
        /// The parts of a dotted name, without their quotes.
        fn split_name(text: &str) -> Result<Vec<String>>;
        fn interval_micros(text: &str) -> Result<i64>;

        type SideConnection;
        fn open_side_connection(host: &Host, function: &str) -> Result<UniquePtr<SideConnection>>;
        fn host(self: &SideConnection) -> &Host;
        fn set(self: Pin<&mut SideConnection>, setting: &str, value: &str) -> Result<()>;
        fn table(
            self: Pin<&mut SideConnection>,
            catalog: &str,
            schema: &str,
            name: &str,
        ) -> Result<TableFacts>;
        unsafe fn run(
            self: Pin<&mut SideConnection>,
            sql: &str,
            out: *mut ArrowSchema,
        ) -> Result<()>;
        unsafe fn next(self: Pin<&mut SideConnection>, out: *mut ArrowArray) -> Result<bool>;
    }
}

// SAFETY: a DuckDB connection may move between threads, as long as one uses it at a time.
unsafe impl Send for ffi::SideConnection {}

/// It sees neither the caller's transaction nor its `USE`, settings and temporary tables.
pub struct SideConnection(UniquePtr<ffi::SideConnection>);

impl SideConnection {
    /// `function` names a table function of ours that only this connection will know.
    pub fn open(caller: &Host, function: &str) -> Result<Self> {
        Ok(Self(ffi::open_side_connection(caller, function)?))
    }

    pub fn host(&self) -> &Host {
        self.0.host()
    }

    /// Sets one of our text settings.
    pub fn set(&mut self, setting: &str, value: &str) -> Result<()> {
        Ok(self.0.pin_mut().set(setting, value)?)
    }

    pub fn table(&mut self, schema: &ffi::SchemaFacts, name: &str) -> Result<ffi::TableFacts> {
        Ok(self.0.pin_mut().table(&schema.catalog, &schema.schema, name)?)
    }

    pub fn run(&mut self, sql: &str) -> Result<Vec<RecordBatch>> {
        let mut schema = FFI_ArrowSchema::empty();
        // SAFETY: both types are the C data interface's struct, and an empty one owns nothing.
        unsafe { self.0.pin_mut().run(sql, (&raw mut schema).cast()) }?;
        let mut batches = Vec::new();
        loop {
            let mut array = FFI_ArrowArray::empty();
            // SAFETY: as above.
            if !unsafe { self.0.pin_mut().next((&raw mut array).cast()) }? {
                return Ok(batches);
            }
            // SAFETY: DuckDB made the array and the schema from one result.
            batches.push(StructArray::from(unsafe { from_ffi(array, &schema) }?).into());
        }
    }
}
