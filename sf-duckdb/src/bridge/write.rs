//! The boundary of the write operator.

use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::{RecordBatch, StructArray};
use arrow_schema::{DataType, Schema};
use cxx::UniquePtr;

use super::ffi::{ArrowArray, ArrowSchema, Host};
use crate::error::{Thrown, guarded};
use crate::session::Session;
use crate::write::{self, Sender, Writer};

#[cxx::bridge(namespace = "duckdb::salesforce")]
pub mod ffi {
    enum Verb {
        Insert,
        Update,
        Delete,
        Copy,
        /// COPY from a file into an object.
        CopyFrom,
        /// MERGE, or an INSERT with ON CONFLICT.
        Merge,
    }

    struct GivenOption {
        name: String,
        value: String,
    }

    /// What the rules need to know of a statement that writes.
    struct WriteStatement {
        catalog: String,
        object: String,
        verb: Verb,
        options: Vec<GivenOption>,
        read_only: bool,
        in_transaction: bool,
        /// Whether it has no WHERE.
        unconditional: bool,
        /// Whether it has RETURNING, or is part of another statement.
        nested: bool,
    }

    #[namespace = ""]
    unsafe extern "C++" {
        type ArrowArray = crate::bridge::ffi::ArrowArray;
        type ArrowSchema = crate::bridge::ffi::ArrowSchema;
    }

    unsafe extern "C++" {
        include!("host.hpp");
        include!("write/job_log.hpp");

        type Host = crate::bridge::ffi::Host;
        type JobLog;
        fn record(self: &JobLog, message: &str) -> Result<()>;
    }

    extern "Rust" {
        fn check_write(host: &Host, statement: &WriteStatement) -> Result<()>;

        type Writer;
        unsafe fn start_write(
            host: &Host,
            statement: &WriteStatement,
            schema: *const ArrowSchema,
            log: UniquePtr<JobLog>,
        ) -> Result<Box<Writer>>;
        unsafe fn push_rows(writer: &mut Writer, rows: *mut ArrowArray) -> Result<()>;

        type Sender;
        fn send_rows(writer: &mut Writer) -> Result<Box<Sender>>;
        /// Waits a moment, and returns whether the write has ended.
        fn await_write(sender: &Sender, written: &mut u64) -> Result<bool>;
        fn write_progress(sender: &Sender) -> f64;
        /// Cancels the write if it still runs, and waits for its end.
        fn finish_write(sender: &Sender);
    }
}

// SAFETY: DuckDB's log takes a lock of its own, and `finish_write` returns before the database can
// close.
unsafe impl Send for ffi::JobLog {}
// SAFETY: as above.
unsafe impl Sync for ffi::JobLog {}

fn check_write(host: &Host, statement: &ffi::WriteStatement) -> Thrown<()> {
    guarded(|| write::sink(&Session::new(host), statement).map(drop))
}

/// # Safety
///
/// `schema` must point to a live schema, which stays the caller's.
unsafe fn start_write(
    host: &Host,
    statement: &ffi::WriteStatement,
    schema: *const ArrowSchema,
    log: UniquePtr<ffi::JobLog>,
) -> Thrown<Box<Writer>> {
    guarded(|| {
        // SAFETY: both types are the C data interface's struct, and the caller vouches for it.
        let schema = Arc::new(Schema::try_from(unsafe { &*schema.cast::<FFI_ArrowSchema>() })?);
        let log = move |message: &str| drop(log.record(message));
        Writer::start(&Session::new(host), statement, schema, log).map(Box::new)
    })
}

/// # Safety
///
/// `rows` must point to a live array of the writer's schema. It is left released.
unsafe fn push_rows(writer: &mut Writer, rows: *mut ArrowArray) -> Thrown<()> {
    guarded(|| {
        let columns = DataType::Struct(writer.schema().fields().clone());
        // SAFETY: both types are the C data interface's struct, and the caller vouches for its
        // type.
        let rows =
            unsafe { from_ffi_and_data_type(FFI_ArrowArray::from_raw(rows.cast()), columns) }?;
        writer.push(RecordBatch::from(StructArray::from(rows)))
    })
}

fn send_rows(writer: &mut Writer) -> Thrown<Box<Sender>> {
    guarded(|| writer.send().map(Box::new))
}

fn await_write(sender: &Sender, written: &mut u64) -> Thrown<bool> {
    guarded(|| Ok(sender.written()?.inspect(|rows| *written = *rows).is_some()))
}

fn write_progress(sender: &Sender) -> f64 {
    sender.progress()
}

fn finish_write(sender: &Sender) {
    guarded(|| sender.finish()).ok();
}
