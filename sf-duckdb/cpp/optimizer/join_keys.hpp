// Narrows the scan on the probe side of a join to the keys of its build side. DuckDB's own join
// filters list only a few dozen keys.
#pragma once

#include "adaptor.hpp"
#include "duckdb/common/types/value_map.hpp"

namespace duckdb::salesforce {

// The distinct values that one field can match.
class JoinKeys {
public:
    JoinKeys(string field, bool nulls_match) : field(std::move(field)), nulls_match(nulls_match) {}

    void Collect(const Vector &values, idx_t count);
    // Adds the keys as a hint, unless there were too many or a null among them can match.
    void AddTo(Request &request);

    const string field;

private:
    const bool nulls_match;
    mutex lock;
    value_set_t keys;
    bool abandoned = false;
    bool used = false;
};

void CollectJoinKeys(LogicalOperator &op);

} // namespace duckdb::salesforce
