// Narrows the scan on the probe side of a join to the keys of its build side. DuckDB's own join
// filters list only a few dozen keys.
#pragma once

#include "adaptor.hpp"
#include "duckdb/common/types/value_map.hpp"

namespace duckdb::salesforce {

// The distinct values that one field can equal; or for a range, the value that lets most rows pass.
class JoinKeys {
public:
    JoinKeys(Node field, ExpressionType comparison)
        : field(std::move(field)), comparison(comparison) {}

    void Collect(const Vector &values, idx_t count);
    // Adds the keys as a hint, unless there were too many or a null among them can match.
    void AddTo(Request &request);

    const Node field;

private:
    // Whether the key can match rows that those before it cannot.
    bool Add(Value key);

    const ExpressionType comparison;
    mutex lock;
    value_set_t keys;
    bool abandoned = false;
    bool used = false;
};

void CollectJoinKeys(LogicalOperator &op);

} // namespace duckdb::salesforce
