// CREATE SECRET (TYPE salesforce), with the options that Rust lists.
#include "adaptor.hpp"
#include "duckdb/main/secret/secret_manager.hpp"

namespace duckdb::salesforce {
namespace {

unique_ptr<BaseSecret> CreateSecret(ClientContext &, CreateSecretInput &input) {
    auto secret = make_uniq<KeyValueSecret>(input.scope, input.type, input.provider, input.name);
    for (auto &option : option_specs()) {
        Identifier name{string(option.name)};
        if (secret->TrySetValue(name, input) && option.secret) {
            secret->redact_keys.insert(name);
        }
    }
    return std::move(secret);
}

} // namespace

void RegisterSecretType(ExtensionLoader &loader) {
    loader.RegisterSecretType(
        {TYPE_NAME, KeyValueSecret::Deserialize<KeyValueSecret>, "config", TYPE_NAME});
    CreateSecretFunction create{TYPE_NAME, "config", CreateSecret, {}};
    for (auto &option : option_specs()) {
        create.named_parameters[Identifier(string(option.name))] = LogicalType::VARCHAR;
    }
    loader.RegisterFunction(create);
}

rust::Vec<StoredSecret> Host::secrets() const {
    rust::Vec<StoredSecret> secrets;
    auto transaction = CatalogTransaction::GetSystemCatalogTransaction(context);
    for (auto &entry : SecretManager::Get(context).AllSecrets(transaction)) {
        if (entry.secret->GetType() != TYPE_NAME) {
            continue;
        }
        StoredSecret secret{entry.secret->GetName().GetIdentifierName(), {}, {}};
        for (auto &scope : entry.secret->GetScope()) {
            secret.scopes.push_back(scope);
        }
        for (auto &[name, value] : entry.secret->Cast<KeyValueSecret>().secret_map) {
            secret.options.push_back(ToNamed(name.GetIdentifierName(), value));
        }
        secrets.push_back(std::move(secret));
    }
    return secrets;
}

} // namespace duckdb::salesforce
