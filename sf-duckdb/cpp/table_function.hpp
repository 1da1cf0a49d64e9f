// One table function that serves every Rust `Source`: attached objects and salesforce_* alike.
#pragma once

#include "adaptor.hpp"

namespace duckdb::salesforce {

using SharedSource = std::shared_ptr<rust::Box<Source>>;
class JoinKeys;

struct SourceColumns {
    vector<Identifier> names;
    vector<LogicalType> types;
};

// A bound source, and what the optimizer has learned about how it is used.
struct SourceData : FunctionData {
    explicit SourceData(SharedSource source) : shared(std::move(source)) {}

    // The data of a scan of a Salesforce object; null for any other operator.
    static optional_ptr<SourceData> OfObjectScan(const LogicalOperator &op);

    const Source &source() const { return **shared; }
    // The hints, with these columns selected. `positions` tells where each is in a batch.
    Request RequestFor(const vector<ColumnIndex> &columns, vector<optional_idx> &positions) const;

    unique_ptr<FunctionData> Copy() const override { return make_uniq<SourceData>(*this); }
    bool Equals(const FunctionData &other) const override { return this == &other; }
    // Parameters, settings and describes can all change between two runs of a prepared statement.
    bool SupportStatementCache() const override { return false; }

    SharedSource shared;
    optional_ptr<TableCatalogEntry> table;
    bool filtered = false;
    // Whether a limit may end the query long before the last row.
    bool may_stop_early = false;
    Request hints{};
    vector<shared_ptr<JoinKeys>> join_keys;
    // The file columns that hold the row's Id, until a later operator downloads them.
    unordered_set<idx_t> deferred_files;
    InsertionOrderPreservingMap<string> explanation;
};

SourceColumns ColumnsOf(ClientContext &context, const Source &source);
TableFunction SourceFunction(Identifier name, FunctionSignature signature);
// Fills in the callbacks that produce rows.
void AddReader(TableFunction &function);

} // namespace duckdb::salesforce
