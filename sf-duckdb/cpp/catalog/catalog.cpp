// ATTACH, and the catalog that it makes.
#include "catalog/catalog.hpp"

#include "duckdb/parser/parsed_data/attach_info.hpp"
#include "duckdb/storage/database_size.hpp"
#include "duckdb/storage/storage_extension.hpp"
#include "duckdb/transaction/transaction_manager.hpp"

namespace duckdb::salesforce {
namespace {

class OrgTransactions : public TransactionManager {
public:
    using TransactionManager::TransactionManager;

    Transaction &StartTransaction(ClientContext &context) override {
        auto owned = make_uniq<OrgTransaction>(*this, context);
        auto &transaction = *owned;
        lock_guard<mutex> guard(lock);
        open.emplace(&transaction, std::move(owned));
        return transaction;
    }

    ErrorData CommitTransaction(ClientContext &, Transaction &transaction) override {
        RollbackTransaction(transaction);
        return {};
    }

    void RollbackTransaction(Transaction &transaction) override {
        lock_guard<mutex> guard(lock);
        open.erase(&transaction);
    }

    void Checkpoint(ClientContext &, bool) override {}

private:
    mutex lock;
    unordered_map<Transaction *, unique_ptr<OrgTransaction>> open;
};

unique_ptr<Catalog> Attach(optional_ptr<StorageExtensionInfo>, ClientContext &context,
                           AttachedDatabase &db, const string &, AttachInfo &info,
                           AttachOptions &options) {
    rust::Vec<Named> given;
    for (auto &[name, value] : options.options) {
        given.push_back(ToNamed(name, value));
    }
    // duckdb_databases() shows the options that are left here, credentials included.
    options.options.clear();
    return make_uniq<OrgCatalog>(db, info.path, attach(Host(context), info.path, std::move(given)));
}

unique_ptr<TransactionManager> MakeTransactions(optional_ptr<StorageExtensionInfo>,
                                                AttachedDatabase &db, Catalog &) {
    return make_uniq<OrgTransactions>(db);
}

} // namespace

void RegisterStorage(DBConfig &config) {
    auto storage = make_shared_ptr<StorageExtension>();
    storage->attach = Attach;
    storage->create_transaction_manager = MakeTransactions;
    StorageExtension::Register(config, TYPE_NAME, std::move(storage));
}

void RefuseDefinitionChange() {
    throw NotImplementedException("CREATE, ALTER and DROP are not supported in a Salesforce "
                                  "catalog: change objects and fields in Salesforce's Setup");
}

OrgCatalog::OrgCatalog(AttachedDatabase &db, string path, rust::Box<Attached> attached)
    : Catalog(db), attached(std::move(attached)), path(std::move(path)), schema(MakeSchema(*this)) {
}

DatabaseSize OrgCatalog::GetDatabaseSize(ClientContext &) {
    return {};
}

optional_ptr<SchemaCatalogEntry> OrgCatalog::LookupSchema(CatalogTransaction,
                                                          const EntryLookupInfo &lookup,
                                                          OnEntryNotFound if_not_found) {
    auto &name = lookup.GetEntryIdentifier();
    if (name.empty() || name == schema->name) {
        return schema.get();
    }
    if (if_not_found == OnEntryNotFound::RETURN_NULL) {
        return nullptr;
    }
    throw BinderException("a Salesforce catalog has only the schema main, not %s", name);
}

optional_ptr<CatalogEntry> OrgCatalog::CreateSchema(CatalogTransaction, CreateSchemaInfo &) {
    RefuseDefinitionChange();
}

void OrgCatalog::DropSchema(ClientContext &, DropInfo &) {
    RefuseDefinitionChange();
}

// DuckDB's own version takes the scan for one of its tables, and would crash.
unique_ptr<LogicalOperator> OrgCatalog::BindCreateIndex(Binder &, CreateStatement &,
                                                        TableCatalogEntry &,
                                                        unique_ptr<LogicalOperator>) {
    RefuseDefinitionChange();
}

PhysicalOperator &OrgCatalog::PlanCreateTableAs(ClientContext &, PhysicalPlanGenerator &,
                                                LogicalCreateTable &, PhysicalOperator &) {
    RefuseDefinitionChange();
}

} // namespace duckdb::salesforce
