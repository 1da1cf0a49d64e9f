// Keeps DuckDB's own rules away from two things that a scan must get to see: each is disguised
// before those rules run, and recognised after them.
#pragma once

#include "adaptor.hpp"

namespace duckdb::salesforce {

bool ContainsScan(const LogicalOperator &op);

void Hold(LogicalOperator &plan, bool is_whole_query = true);
void ReleaseDistinctCounts(LogicalOperator &plan);
bool IsHeldZeroLimit(LogicalOperator &op);

} // namespace duckdb::salesforce
