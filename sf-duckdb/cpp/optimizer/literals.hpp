// Rewrites the constants that Salesforce fields are compared with. This must come before DuckDB
// folds and combines them.
#pragma once

#include "adaptor.hpp"

namespace duckdb::salesforce {

void RewriteLiterals(ClientContext &context, LogicalOperator &plan);

} // namespace duckdb::salesforce
