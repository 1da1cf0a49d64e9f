// Downloads files only for the rows that DuckDB keeps. Where the library cannot tell which those
// are, the scan yields each row's Id in place of its file, and an operator above the filters and
// the limit exchanges the two.
#pragma once

#include "adaptor.hpp"

namespace duckdb::salesforce {

void DeferFiles(unique_ptr<LogicalOperator> &plan);

} // namespace duckdb::salesforce
