#include "catalog/catalog.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/storage/table_storage_info.hpp"

namespace duckdb::salesforce {

ObjectTable::ObjectTable(SchemaCatalogEntry &schema, CreateTableInfo &info, SharedSource source)
    : TableCatalogEntry(schema.ParentCatalog(), schema, info), source(std::move(source)),
      columns(std::move(info.columns)) {}

TableFunction ObjectTable::GetScanFunction(ClientContext &, unique_ptr<FunctionData> &data) {
    if (!source) {
        throw NotImplementedException(
            "a whole Salesforce catalog cannot be copied: name each table");
    }
    auto scan = make_uniq<SourceData>(source);
    scan->table = this;
    data = std::move(scan);
    return SourceFunction("salesforce_scan", FunctionSignature());
}

virtual_column_map_t ObjectTable::GetVirtualColumns() const {
    virtual_column_map_t virtual_columns;
    if (ColumnExists("Id")) {
        virtual_columns.emplace(COLUMN_IDENTIFIER_ROW_ID,
                                TableColumn("rowid", LogicalType::VARCHAR));
    }
    return virtual_columns;
}

TableStorageInfo ObjectTable::GetStorageInfo(ClientContext &) {
    return {};
}

ObjectTable &OrgTransaction::Keep(unique_ptr<ObjectTable> table) {
    lock_guard<mutex> guard(lock);
    auto &versions = tables[table->name];
    for (auto &kept : versions) {
        if (kept->GetColumns().GetColumnNames() == table->GetColumns().GetColumnNames() &&
            kept->GetTypes() == table->GetTypes()) {
            kept->source = table->source;
            return *kept;
        }
    }
    versions.push_back(std::move(table));
    return *versions.back();
}

} // namespace duckdb::salesforce
