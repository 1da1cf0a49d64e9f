// The one operator behind INSERT, UPDATE, DELETE and COPY.
#pragma once

#include "adaptor.hpp"
#include "sf-duckdb/src/bridge/write.rs.h"

namespace duckdb::salesforce {

// Writes the columns of its child under these names, and gives the number of rows written.
class LogicalWrite : public LogicalExtensionOperator {
public:
    LogicalWrite(TableIndex index, WriteStatement statement, vector<string> names,
                 unique_ptr<LogicalOperator> child);

    string GetName() const override { return "SALESFORCE_WRITE"; }
    bool SupportSerialization() const override { return false; }
    vector<ColumnBinding> GetColumnBindings() override { return GenerateColumnBindings(index, 1); }
    void ResolveTypes() override { types = {LogicalType::BIGINT}; }
    PhysicalOperator &CreatePlan(ClientContext &context, PhysicalPlanGenerator &planner) override;

private:
    TableIndex index;
    WriteStatement statement;
    vector<string> names;
};

} // namespace duckdb::salesforce
