// DuckDB's rows as Arrow C data.
#pragma once

#include "adaptor.hpp"

namespace duckdb::salesforce {

void ExportSchema(ClientContext &context, const vector<LogicalType> &types,
                  const vector<string> &names, ArrowSchema &out);

// Copies the chunk, which it flattens.
void ExportChunk(ClientContext &context, DataChunk &chunk, ArrowArray &out);

} // namespace duckdb::salesforce
