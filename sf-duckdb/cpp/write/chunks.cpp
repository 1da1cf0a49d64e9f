// DuckDB's own converter goes cell by cell, and would be the slowest step of a large write. The
// usual types have Arrow's layout already, or nearly, so they are copied whole.
#include "write/chunks.hpp"

#include "duckdb/common/arrow/appender/append_data.hpp"
#include "duckdb/common/arrow/arrow_appender.hpp"
#include "duckdb/common/arrow/arrow_converter.hpp"

namespace duckdb::salesforce {
namespace {

// The connection's own settings would change the Arrow types.
ClientProperties ArrowProperties(ClientContext &context) {
    return {"UTC", ArrowOffsetSize::LARGE, false, false, false, ArrowFormatVersion::V1_0, &context};
}

bool HasArrowLayout(const LogicalType &type) {
    switch (type.id()) {
    case LogicalTypeId::INTEGER:
    case LogicalTypeId::BIGINT:
    case LogicalTypeId::DOUBLE:
    case LogicalTypeId::DATE:
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
        return true;
    case LogicalTypeId::DECIMAL:
        return type.InternalType() == PhysicalType::INT128;
    default:
        return false;
    }
}

void Fill(ArrowBuffer &buffer, const void *bytes, idx_t size) {
    buffer.resize(size);
    memcpy(buffer.data(), bytes, size);
}

void CopyText(const string_t *cells, idx_t count, ArrowAppendData &column) {
    auto valid = column.GetValidityBuffer().data();
    column.GetMainBuffer().resize((count + 1) * sizeof(uint64_t));
    auto offsets = column.GetMainBuffer().GetData<uint64_t>();
    uint64_t end = offsets[0] = 0;
    for (idx_t i = 0; i < count; i++) {
        // A null's cell holds anything.
        offsets[i + 1] = end += cells[i].GetSize() * (valid[i / 8] >> (i % 8) & 1);
    }
    // Short text lies in its cell, and is quickest copied with the bytes that follow it there.
    column.GetAuxBuffer().resize(end + string_t::INLINE_LENGTH);
    auto text = column.GetAuxBuffer().data();
    for (idx_t i = 0; i < count; i++) {
        auto size = offsets[i + 1] - offsets[i];
        if (size <= string_t::INLINE_LENGTH) {
            memcpy(text + offsets[i], cells[i].GetPrefix(), string_t::INLINE_LENGTH);
        } else {
            memcpy(text + offsets[i], cells[i].GetData(), size);
        }
    }
}

void CopyFlags(const uint8_t *cells, idx_t count, ArrowBuffer &buffer) {
    buffer.resize((count + 7) / 8, 0);
    auto bits = buffer.data();
    for (idx_t i = 0; i < count; i++) {
        bits[i / 8] |= (cells[i] != 0) << (i % 8);
    }
}

void Copy(Vector &input, idx_t count, ArrowAppendData &column) {
    auto &type = input.GetType();
    auto is_text = type.id() == LogicalTypeId::VARCHAR;
    auto is_flag = type.id() == LogicalTypeId::BOOLEAN;
    if (column.extension_data || !(is_text || is_flag || HasArrowLayout(type))) {
        return column.AppendChild(input, 0, count, count);
    }
    input.Flatten();
    auto &validity = FlatVector::Validity(input);
    ArrowAppendData::ResizeValidity(column.GetValidityBuffer(), count);
    if (!validity.CannotHaveNull()) {
        Fill(column.GetValidityBuffer(), validity.GetData(), (count + 7) / 8);
    }
    column.row_count = count;
    column.null_count = count - validity.CountValid(count);
    if (is_text) {
        CopyText(FlatVector::GetData<string_t>(input), count, column);
    } else if (is_flag) {
        CopyFlags(FlatVector::GetData(input), count, column.GetMainBuffer());
    } else {
        Fill(column.GetMainBuffer(), FlatVector::GetData(input),
             count * GetTypeIdSize(type.InternalType()));
    }
}

} // namespace

void ExportSchema(ClientContext &context, const vector<LogicalType> &types,
                  const vector<string> &names, ArrowSchema &out) {
    auto properties = ArrowProperties(context);
    ArrowConverter::ToArrowSchema(&out, types, names, properties);
}

void ExportChunk(ClientContext &context, DataChunk &chunk, ArrowArray &out) {
    auto properties = ArrowProperties(context);
    auto owner = make_uniq<ArrowAppendData>(properties);
    ArrowAppender::AddChildren(*owner, chunk.ColumnCount());
    out = {};
    out.length = NumericCast<int64_t>(chunk.size());
    out.n_buffers = 1;
    out.buffers = owner->buffers.data();
    out.children = owner->child_pointers.data();
    out.private_data = owner.release();
    out.release = ArrowAppender::ReleaseArray;
    for (auto &input : chunk.data) {
        auto column = ArrowAppender::InitializeChild(input.GetType(), chunk.size(), properties);
        Copy(input, chunk.size(), *column);
        *out.children[out.n_children] =
            *ArrowAppender::FinalizeChild(input.GetType(), std::move(column));
        out.n_children++;
    }
}

} // namespace duckdb::salesforce
