#include "duckdb/catalog/catalog_entry/duck_schema_entry.hpp"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/common/arrow/arrow_converter.hpp"
#include "duckdb/execution/operator/helper/physical_set.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/parser/parsed_data/create_table_function_info.hpp"
#include "duckdb/planner/binder.hpp"
#include "sf-duckdb/src/bridge/side.rs.h"
#include "table_function.hpp"

namespace duckdb::salesforce {
namespace {

Identifier Name(rust::Str text) {
    return Identifier(string(text));
}

optional_ptr<CatalogEntry> FindTable(ClientContext &context, rust::Str catalog, rust::Str schema,
                                     rust::Str name) {
    EntryLookupInfo lookup(CatalogType::TABLE_ENTRY,
                           QualifiedName(Name(catalog), Name(schema), Name(name)));
    return Catalog::GetEntry(context, lookup, OnEntryNotFound::RETURN_NULL);
}

} // namespace

// The table function is temporary, so no other connection sees it.
SideConnection::SideConnection(ClientContext &caller, rust::Str function)
    : connection(std::make_unique<Connection>(*caller.db)), own_host(*connection->context) {
    auto &context = own_host.context;
    context.RunFunctionInTransaction([&] {
        CreateTableFunctionInfo info(SourceFunction(Name(function), {}));
        auto &catalog = Catalog::GetCatalog(context, Name(TEMP_CATALOG));
        auto &schema = catalog.GetSchema(context, Name(DEFAULT_SCHEMA)).Cast<DuckSchemaEntry>();
        // CreateTableFunction would not mark the entry as temporary.
        auto entry = make_uniq<TableFunctionCatalogEntry>(catalog, schema, info);
        entry->internal = false;
        entry->temporary = true;
        schema.AddEntry(catalog.GetCatalogTransaction(context), std::move(entry),
                        OnCreateConflict::ERROR_ON_CONFLICT);
    });
}

SideConnection::~SideConnection() {
    result.reset();
}

// Unlike SET, this works under lock_configuration.
void SideConnection::set(rust::Str setting, rust::Str value) {
    ExtensionOption option;
    if (!DBConfig::GetConfig(own_host.context).TryGetExtensionOption(Name(setting), option)) {
        throw InvalidInputException("there is no setting named %s", string(setting));
    }
    PhysicalSet::SetGenericVariable(own_host.context, option.setting_index.GetIndex(),
                                    SetScope::SESSION, Value(string(value)));
}

TableFacts SideConnection::table(rust::Str catalog, rust::Str schema, rust::Str name) {
    TableFacts facts{};
    own_host.context.RunFunctionInTransaction([&] {
        auto entry = FindTable(own_host.context, catalog, schema, name);
        facts.exists = entry != nullptr;
        if (!entry || entry->type != CatalogType::TABLE_ENTRY) {
            return;
        }
        facts.comment = ToScalar(entry->comment).text;
        for (auto &column : entry->Cast<TableCatalogEntry>().GetColumns().Logical()) {
            facts.columns.push_back({column.Name().GetIdentifierName(),
                                     column.Type().id() == LogicalTypeId::TIMESTAMP_TZ});
        }
    });
    return facts;
}

void SideConnection::run(rust::Str sql, ArrowSchema *out) {
    result = connection->Query(string(sql));
    result->ThrowIfError();
    ArrowConverter::ToArrowSchema(out, result->GetTypes(), IdentifiersToStrings(result->GetNames()),
                                  result->client_properties);
}

bool SideConnection::next(ArrowArray *out) {
    auto chunk = result->Fetch();
    result->ThrowIfError();
    if (!chunk || chunk->size() == 0) {
        return false;
    }
    auto types = ArrowTypeExtensionData::GetExtensionTypes(own_host.context, result->GetTypes());
    ArrowConverter::ToArrowArray(*chunk, out, result->client_properties, types);
    return true;
}

std::unique_ptr<SideConnection> open_side_connection(const Host &host, rust::Str function) {
    return std::make_unique<SideConnection>(host.context, function);
}

bool is_in_transaction(const Host &host) {
    return !host.context.transaction.IsAutoCommit();
}

bool has_temporary_table(const Host &host, rust::Str name) {
    return FindTable(host.context, TEMP_CATALOG, DEFAULT_SCHEMA, name) != nullptr;
}

SchemaFacts resolve_schema(const Host &host, rust::Slice<const rust::String> path) {
    auto &context = host.context;
    auto &current = ClientData::Get(context).catalog_search_path->GetDefault();
    auto database = path.size() > 1 ? Name(path.front()) : Identifier();
    auto schema = path.empty() ? current.GetSchema() : Name(path.back());
    if (path.empty()) {
        database = current.GetCatalog();
    } else {
        Binder::BindSchemaOrCatalog(context, database, schema);
    }
    if (database.empty()) {
        database = DatabaseManager::GetDefaultDatabase(context);
    }
    auto &catalog = Catalog::GetCatalog(context, database);
    return {catalog.GetName().GetIdentifierName(),
            schema.empty() ? DEFAULT_SCHEMA : schema.GetIdentifierName(), catalog.IsDuckCatalog(),
            catalog.IsTemporaryCatalog(), catalog.GetAttached().IsReadOnly()};
}

rust::Vec<rust::String> split_name(rust::Str text) {
    rust::Vec<rust::String> parts;
    for (auto &part : QualifiedName::ParseComponents(string(text))) {
        parts.push_back(part.GetIdentifierName());
    }
    return parts;
}

int64_t interval_micros(rust::Str text) {
    auto interval = Value(string(text)).DefaultCastAs(LogicalType::INTERVAL);
    return Interval::GetMicro(IntervalValue::Get(interval));
}

} // namespace duckdb::salesforce
