#include "catalog/catalog.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/settings.hpp"

namespace duckdb::salesforce {
namespace {

struct StateHolder : ClientContextState {
    void QueryBegin(ClientContext &) override { state->end_statement(); }
    void QueryEnd() override { state->end_statement(); }

    rust::Box<ConnectionState> state = new_connection_state();
};

} // namespace

void Host::check_interrupt() const {
    context.BlockingInterruptCheck();
}

bool Host::allows_external_access() const {
    return Settings::Get<EnableExternalAccessSetting>(DBConfig::GetConfig(context));
}

rust::String Host::setting(rust::Str name) const {
    Value value;
    context.TryGetCurrentSetting(Identifier(string(name)), value);
    return ToScalar(value).text;
}

const Attached &Host::catalog(rust::Str alias) const {
    auto name = string(alias);
    auto found = name.empty() ? nullptr : Catalog::GetCatalogEntry(context, Identifier(name));
    if (!found) {
        throw BinderException("no catalog named \"%s\" is attached: run ATTACH "
                              "'salesforce://<label>' AS <name> (TYPE salesforce, ...) first",
                              name);
    }
    if (found->GetCatalogType() != TYPE_NAME) {
        throw BinderException("\"%s\" is not a Salesforce catalog", name);
    }
    return *found->Cast<OrgCatalog>().attached;
}

const ConnectionState &Host::state() const {
    return *context.registered_state->GetOrCreate<StateHolder>(TYPE_NAME)->state;
}

} // namespace duckdb::salesforce
