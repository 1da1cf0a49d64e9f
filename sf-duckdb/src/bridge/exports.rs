//! The functions that C++ calls. Each unpacks its arguments and calls an ordinary one.

use std::ptr;

use super::arrow::{export_batch, export_schema};
use super::ffi::{
    AggregateVerdict, ArrowArray, ArrowSchema, FunctionSpec, Host, Lookup, Named, OptionSpec,
    Request, Scalar, SettingSpec, Step,
};
use crate::attach::Attached;
use crate::error::{Thrown, guarded};
use crate::function::{Arguments, Function};
use crate::reader::{Next, Reader};
use crate::session::{ConnectionState, Session};
use crate::source::Source;
use crate::{credentials, functions, settings};

pub fn new_connection_state() -> Box<ConnectionState> {
    Box::default()
}

pub fn option_specs() -> Thrown<Vec<OptionSpec>> {
    guarded(|| Ok(credentials::specs()))
}

pub fn setting_specs() -> Thrown<Vec<SettingSpec>> {
    guarded(|| Ok(settings::specs()))
}

pub fn function_specs() -> Thrown<Vec<FunctionSpec>> {
    guarded(|| Ok(functions::ALL.iter().map(Function::spec).collect()))
}

pub fn check_setting(index: usize, value: &Scalar) -> Thrown<()> {
    guarded(|| settings::check(index, value))
}

pub fn pushdown_enabled(host: &Host) -> Thrown<bool> {
    guarded(|| Ok(Session::new(host).settings()?.read.pushdown))
}

pub fn url_encode(text: &[u8]) -> String {
    functions::url_encode(text)
}

pub fn attach(host: &Host, path: &str, options: Vec<Named>) -> Thrown<Box<Attached>> {
    guarded(|| Attached::open(&Session::new(host), path, options).map(Box::new))
}

pub fn list_objects(host: &Host, attached: &Attached) -> Thrown<Vec<String>> {
    guarded(|| attached.objects(&Session::new(host)))
}

pub fn find_object(
    host: &Host,
    attached: &Attached,
    name: &str,
    lookup: Lookup,
) -> Thrown<*mut Source> {
    let found = guarded(|| attached.table(&Session::new(host), name, lookup))?;
    Ok(found.map_or(ptr::null_mut(), |source| Box::into_raw(Box::new(source))))
}

pub fn bind_function(host: &Host, name: &str, arguments: Vec<Named>) -> Thrown<Box<Source>> {
    guarded(|| {
        let function = functions::named(name)?;
        (function.bind)(&Session::new(host), &Arguments::new(function, arguments)?).map(Box::new)
    })
}

pub unsafe fn export_source_schema(
    host: &Host,
    source: &Source,
    out: *mut ArrowSchema,
) -> Thrown<()> {
    // SAFETY: C++ passes an empty struct of its own.
    guarded(|| unsafe { export_schema(host, source.schema(), out) })
}

pub fn widen_id(source: &Source, path: &str, text: &str, in_range: bool) -> Thrown<String> {
    guarded(|| source.object()?.widen_id(path, text, in_range))
}

pub fn judge_aggregate(
    host: &Host,
    source: &Source,
    request: &Request,
) -> Thrown<AggregateVerdict> {
    guarded(|| source.object()?.judge_aggregate(&Session::new(host), request))
}

pub fn leaves_rows_to_engine(source: &Source, request: &Request) -> Thrown<bool> {
    guarded(|| Ok(source.object()?.leaves_rows_to_engine(request)))
}

pub fn read_files(
    host: &Host,
    source: &Source,
    field: &str,
    ids: Vec<String>,
) -> Thrown<Box<Reader>> {
    guarded(|| source.object()?.read_files(&Session::new(host), field, ids).map(Box::new))
}

pub fn explain_scan(
    host: &Host,
    source: &Source,
    request: &Request,
    record: bool,
) -> Thrown<Vec<Named>> {
    guarded(|| source.object()?.explain(&Session::new(host), request, record))
}

pub fn start_reading(host: &Host, source: &Source, request: &Request) -> Thrown<Box<Reader>> {
    guarded(|| source.start(&Session::new(host), request).map(Box::new))
}

pub unsafe fn export_reader_schema(
    host: &Host,
    reader: &Reader,
    out: *mut ArrowSchema,
) -> Thrown<()> {
    // SAFETY: C++ passes an empty struct of its own.
    guarded(|| unsafe { export_schema(host, reader.schema(), out) })
}

pub unsafe fn next_batch(reader: &Reader, out: *mut ArrowArray, number: &mut u64) -> Thrown<Step> {
    guarded(|| {
        Ok(match reader.next()? {
            Next::Batch(position, batch) => {
                *number = position;
                // SAFETY: C++ passes an empty struct of its own.
                unsafe { export_batch(batch, out) };
                Step::Batch
            }
            Next::Waiting => Step::Waiting,
            Next::Done => Step::Done,
        })
    })
}

pub fn progress(reader: &Reader) -> Thrown<f64> {
    guarded(|| Ok(reader.progress()))
}
