// Narrows the scan on the probe side of a join to the keys of its build side. DuckDB's own join
// filters list only a few dozen keys.
#pragma once

#include "adaptor.hpp"
#include "duckdb/common/types/value_map.hpp"

namespace duckdb::salesforce {

// The distinct values that one field can match.
class JoinKeys {
public:
    explicit JoinKeys(string field) : field(std::move(field)) {}

    void Collect(const Vector &values, idx_t count);
    // Adds the keys as a hint, unless there were too many to keep.
    void AddTo(Request &request);

    const string field;

private:
    mutex lock;
    value_set_t keys;
    bool overflowed = false;
    bool used = false;
};

void CollectJoinKeys(LogicalOperator &op);

} // namespace duckdb::salesforce
