// Follows rows from a Salesforce scan up through the operators that only filter and compute.
#pragma once

#include "table_function.hpp"

namespace duckdb::salesforce {

// Whether a join streams its left child past the rows of its right one, which is read first.
bool IsStreamingJoin(const LogicalOperator &op);
// Whether an operator is the join with constants that DuckDB makes of a long IN list.
bool IsListJoin(const LogicalOperator &op);

class Trace {
public:
    // The trace of the scan whose rows `top` yields, if nothing but filters and projections lies
    // between them.
    static optional<Trace> Of(LogicalOperator &top);
    // The same, but also past joins that keep or drop each row of the scan by itself.
    static optional<Trace> ThroughJoins(LogicalOperator &top);

    // An expression above the trace, in terms of the object's fields.
    Node Describe(const Expression &expression) const;
    rust::Vec<Node> Filters() const;

    LogicalGet &Scan() const { return *scan; }
    SourceData &Data() const { return *SourceData::OfObjectScan(*scan); }

private:
    bool Descend(LogicalOperator &op, bool through_joins);
    const Expression &Resolve(const Expression &expression) const;
    Node Describe(const Expression &expression, idx_t &budget, idx_t depth) const;
    Node DescribeList(const LogicalComparisonJoin &join, idx_t &budget, idx_t depth) const;

    LogicalGet *scan = nullptr;
    column_binding_map_t<reference<const Expression>> projected;
    vector<reference<const Expression>> filters;
    unordered_map<TableIndex, reference<const LogicalComparisonJoin>> marked_lists;
    vector<reference<const LogicalComparisonJoin>> filtering_lists;
};

// The filter that compares a field with a constant.
Node Comparison(Node field, ExpressionType comparison, const Value &value);
// The name of a scanned column, as the object spells it.
string FieldName(const LogicalGet &scan, const ColumnIndex &column);
// The member that `expression` takes from its first child, if it is a struct access.
optional<string> MemberName(const Expression &expression);

} // namespace duckdb::salesforce
