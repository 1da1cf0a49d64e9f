// The schema `main`: finds and lists objects, with as few API calls as it can.
#include "catalog/catalog.hpp"
#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/catalog/entry_scan_filters.hpp"
#include "duckdb/catalog/similar_catalog_entry.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/parser/parsed_data/create_schema_info.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"

namespace duckdb::salesforce {
namespace {

// A listing filtered by name describes its matches, unless there are more than this.
constexpr idx_t MAX_LISTING_DESCRIBES = 20;

using Visitor = std::function<void(CatalogEntry &)>;
using Created = optional_ptr<CatalogEntry>;

bool IsBuiltIn(ClientContext &context, const Identifier &name) {
    auto &system = Catalog::GetSystemCatalog(context);
    for (auto schema : {DEFAULT_SCHEMA, "pg_catalog"}) {
        if (system.GetEntry(context, CatalogType::TABLE_ENTRY, schema, name,
                            OnEntryNotFound::RETURN_NULL)) {
            return true;
        }
    }
    return false;
}

class OrgSchema : public SchemaCatalogEntry {
public:
    OrgSchema(OrgCatalog &catalog, CreateSchemaInfo &info)
        : SchemaCatalogEntry(catalog, info), attached(*catalog.attached) {}

    optional_ptr<CatalogEntry> LookupEntry(CatalogTransaction transaction,
                                           const EntryLookupInfo &lookup) override {
        if (lookup.GetCatalogType() != CatalogType::TABLE_ENTRY) {
            return nullptr;
        }
        auto &context = transaction.GetContext();
        // After USE, DuckDB's own views, files and data frames are looked for here first.
        auto tentative = ClientData::Get(context).catalog_search_path->SchemaInSearchPath(
            context, catalog.GetName(), name);
        // A name that is not in the query's text is a probe, such as that of CREATE TABLE.
        tentative |= !lookup.GetErrorContext().query_location.IsValid();
        if (tentative && IsBuiltIn(context, lookup.GetEntryIdentifier())) {
            return nullptr;
        }
        return Described(context, lookup.GetEntryName(),
                         tentative ? Lookup::Tentative : Lookup::Required);
    }

    // Any mistyped name in any catalog asks for this, so it spends no call.
    SimilarCatalogEntry GetSimilarEntry(CatalogTransaction, const EntryLookupInfo &) override {
        return {};
    }

    void Scan(ClientContext &context, SchemaScanInfo &info) override {
        if (info.type != CatalogType::TABLE_ENTRY) {
            return;
        }
        vector<reference<ObjectTable>> matches;
        for (auto &object : list_objects(Host(context), attached)) {
            CreateTableInfo listed(*this, Identifier(string(object)));
            auto &table = Keep(context, listed, nullptr);
            if (!info.filter || info.filter->Accepts(context, table)) {
                matches.emplace_back(table);
            }
        }
        auto describe_all =
            info.filter && info.filter->GetName() && matches.size() <= MAX_LISTING_DESCRIBES;
        for (ObjectTable &listed : matches) {
            auto table = Described(context, listed.name.GetIdentifierName(),
                                   describe_all ? Lookup::Tentative : Lookup::Known);
            info.callback(table ? *table : listed);
        }
    }

    void Scan(ClientContext &context, CatalogType type, const Visitor &visit) override {
        SchemaScanInfo info{type, visit, nullptr};
        Scan(context, info);
    }

    // Tables belong to a transaction, so without a connection there are none.
    void Scan(CatalogType, const Visitor &) override {}

    Created CreateTable(CatalogTransaction, BoundCreateTableInfo &) override {
        RefuseDefinitionChange();
    }
    Created CreateIndex(CatalogTransaction, CreateIndexInfo &, TableCatalogEntry &) override {
        RefuseDefinitionChange();
    }
    Created CreateFunction(CatalogTransaction, CreateFunctionInfo &) override {
        RefuseDefinitionChange();
    }
    Created CreateView(CatalogTransaction, CreateViewInfo &) override { RefuseDefinitionChange(); }
    Created CreateSequence(CatalogTransaction, CreateSequenceInfo &) override {
        RefuseDefinitionChange();
    }
    Created CreateType(CatalogTransaction, CreateTypeInfo &) override { RefuseDefinitionChange(); }
    void DropEntry(ClientContext &, DropInfo &) override { RefuseDefinitionChange(); }
    void Alter(CatalogTransaction, AlterInfo &) override { RefuseDefinitionChange(); }

private:
    optional_ptr<CatalogEntry> Described(ClientContext &context, const string &object,
                                         Lookup lookup) {
        auto found = find_object(Host(context), attached, object, lookup);
        if (!found) {
            return nullptr;
        }
        auto source = std::make_shared<rust::Box<Source>>(rust::Box<Source>::from_raw(found));
        CreateTableInfo info(*this, Identifier(string((*source)->object_name())));
        auto columns = ColumnsOf(context, **source);
        for (idx_t i = 0; i < columns.names.size(); i++) {
            info.columns.AddColumn(ColumnDefinition(columns.names[i], columns.types[i]));
        }
        return Keep(context, info, std::move(source));
    }

    ObjectTable &Keep(ClientContext &context, CreateTableInfo &info, SharedSource source) {
        auto table = make_uniq<ObjectTable>(*this, info, std::move(source));
        {
            // DuckDB's catalog views are joined by this number, so an object keeps its first one.
            lock_guard<mutex> guard(lock);
            table->oid = oids.emplace(table->name, table->oid).first->second;
        }
        return Transaction::Get(context, catalog).Cast<OrgTransaction>().Keep(std::move(table));
    }

    const Attached &attached;
    mutex lock;
    identifier_map_t<idx_t> oids;
};

} // namespace

unique_ptr<SchemaCatalogEntry> MakeSchema(OrgCatalog &catalog) {
    CreateSchemaInfo info;
    info.SetQualifiedName(QualifiedName({Identifier::DefaultSchema()}, Identifier()));
    return make_uniq<OrgSchema>(catalog, info);
}

} // namespace duckdb::salesforce
