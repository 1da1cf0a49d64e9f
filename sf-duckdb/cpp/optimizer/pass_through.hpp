#pragma once

#include "adaptor.hpp"

namespace duckdb::salesforce {

// An operator of ours whose columns are those of its child.
class LogicalPassThrough : public LogicalExtensionOperator {
public:
    LogicalPassThrough(const char *name, unique_ptr<LogicalOperator> child) : name(name) {
        children.push_back(std::move(child));
    }

    string GetName() const override { return name; }
    bool SupportSerialization() const override { return false; }
    vector<ColumnBinding> GetColumnBindings() override { return children[0]->GetColumnBindings(); }
    void ResolveTypes() override { types = children[0]->types; }

private:
    const char *name;
};

} // namespace duckdb::salesforce
