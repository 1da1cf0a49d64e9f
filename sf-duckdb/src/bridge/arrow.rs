//! Hands Arrow data to C++ through the C data interface.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::{Array, RecordBatch, StructArray};
use arrow_schema::{DataType, Field, FieldRef, Fields, Schema};

use super::ffi::{ArrowArray, ArrowSchema, Host};
use crate::error::Result;

/// # Safety
///
/// `out` must be valid for writes. Whatever it held is not released.
pub unsafe fn export_schema(host: &Host, schema: &Schema, out: *mut ArrowSchema) -> Result<()> {
    let exported = if crate::settings::current(host)?.timestamptz {
        FFI_ArrowSchema::try_from(schema)?
    } else {
        FFI_ArrowSchema::try_from(Schema::new(
            schema.fields().iter().map(without_zone).collect::<Fields>(),
        ))?
    };
    // SAFETY: both types are the C data interface's struct, and the caller vouches for `out`.
    unsafe { out.cast::<FFI_ArrowSchema>().write(exported) };
    Ok(())
}

/// # Safety
///
/// As for [`export_schema`].
pub unsafe fn export_batch(batch: RecordBatch, out: *mut ArrowArray) {
    let exported = FFI_ArrowArray::new(&StructArray::from(batch).into_data());
    // SAFETY: both types are the C data interface's struct, and the caller vouches for `out`.
    unsafe { out.cast::<FFI_ArrowArray>().write(exported) };
}

/// The field with its instants as TIMESTAMP. Only the schema tells the two types apart.
fn without_zone(field: &FieldRef) -> Field {
    let data_type = match field.data_type() {
        DataType::Timestamp(unit, _) => DataType::Timestamp(*unit, None),
        DataType::Struct(members) => DataType::Struct(members.iter().map(without_zone).collect()),
        DataType::List(item) => DataType::List(without_zone(item).into()),
        other => other.clone(),
    };
    Field::new(field.name(), data_type, true)
}
