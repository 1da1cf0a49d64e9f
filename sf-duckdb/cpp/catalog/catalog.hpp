// An attached org as a DuckDB catalog: one schema, with a table for each queryable object.
#pragma once

#include "table_function.hpp"

namespace duckdb::salesforce {

class ObjectTable : public TableCatalogEntry {
public:
    // Without a source, the table is only a name in a listing and has no columns.
    ObjectTable(SchemaCatalogEntry &schema, CreateTableInfo &info, SharedSource source);

    const ColumnList &GetColumns() const override { return columns; }
    TableFunction GetScanFunction(ClientContext &context, unique_ptr<FunctionData> &data) override;
    // The row id of a Salesforce row is its Id.
    virtual_column_map_t GetVirtualColumns() const override;
    unique_ptr<BaseStatistics> GetStatistics(ClientContext &, column_t) override { return nullptr; }
    TableStorageInfo GetStorageInfo(ClientContext &context) override;

    LogicalType GetExpectedTypeForInsert(const ColumnDefinition &column) const override;
    vector<column_t> GetRowIdColumns() const override;
    // An UPDATE sends only the columns that it sets.
    void BindUpdateConstraints(Binder &, LogicalGet &, LogicalProjection &, LogicalUpdate &,
                               ClientContext &) override {}

    SharedSource source;

private:
    ColumnList columns;
};

// Salesforce has no transactions. This one owns the tables that its statements looked up, since
// their columns depend on the connection's settings and on describes that may be refreshed.
class OrgTransaction : public Transaction {
public:
    using Transaction::Transaction;

    // The table, or an equal one that is kept already.
    ObjectTable &Keep(unique_ptr<ObjectTable> table);

private:
    mutex lock;
    identifier_map_t<vector<unique_ptr<ObjectTable>>> tables;
};

class OrgCatalog : public Catalog {
public:
    OrgCatalog(AttachedDatabase &db, string path, rust::Box<Attached> attached);

    void Initialize(bool) override {}
    string GetCatalogType() override { return TYPE_NAME; }
    string GetDBPath() override { return path; }
    bool InMemory() override { return false; }
    DatabaseSize GetDatabaseSize(ClientContext &context) override;
    // ATTACH OR REPLACE may bring other credentials under the same label.
    bool HasConflictingAttachOptions(const string &, const AttachOptions &) override {
        return true;
    }

    optional_ptr<SchemaCatalogEntry> LookupSchema(CatalogTransaction transaction,
                                                  const EntryLookupInfo &lookup,
                                                  OnEntryNotFound if_not_found) override;
    void ScanSchemas(ClientContext &, std::function<void(SchemaCatalogEntry &)> callback) override {
        callback(*schema);
    }

    optional_ptr<CatalogEntry> CreateSchema(CatalogTransaction, CreateSchemaInfo &) override;
    void DropSchema(ClientContext &, DropInfo &) override;
    unique_ptr<LogicalOperator> BindCreateIndex(Binder &, CreateStatement &, TableCatalogEntry &,
                                                unique_ptr<LogicalOperator>) override;
    PhysicalOperator &PlanCreateTableAs(ClientContext &, PhysicalPlanGenerator &,
                                        LogicalCreateTable &, PhysicalOperator &) override;

    PhysicalOperator &PlanInsert(ClientContext &context, PhysicalPlanGenerator &planner,
                                 LogicalInsert &op, optional_ptr<PhysicalOperator> plan) override;
    PhysicalOperator &PlanUpdate(ClientContext &context, PhysicalPlanGenerator &planner,
                                 LogicalUpdate &op, PhysicalOperator &plan) override;
    PhysicalOperator &PlanDelete(ClientContext &context, PhysicalPlanGenerator &planner,
                                 LogicalDelete &op, PhysicalOperator &plan) override;

    const rust::Box<Attached> attached;

private:
    string path;
    unique_ptr<SchemaCatalogEntry> schema;
};

unique_ptr<SchemaCatalogEntry> MakeSchema(OrgCatalog &catalog);
[[noreturn]] void RefuseDefinitionChange();

} // namespace duckdb::salesforce
