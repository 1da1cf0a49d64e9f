// Registers the parts of the extension when it is loaded.
#include "adaptor.hpp"
#include "duckdb/common/vector/string_vector.hpp"
#include "duckdb/common/vector_operations/unary_executor.hpp"
#include "duckdb/parser/parsed_data/create_scalar_function_info.hpp"

namespace duckdb::salesforce {
namespace {

void UrlEncode(DataChunk &arguments, ExpressionState &, Vector &result) {
    UnaryExecutor::Execute<string_t, string_t>(arguments.data[0], result, [&](string_t text) {
        auto encoded =
            url_encode({reinterpret_cast<const uint8_t *>(text.GetData()), text.GetSize()});
        return StringVector::AddString(result, encoded.data(), encoded.size());
    });
}

void RegisterUrlEncode(ExtensionLoader &loader) {
    CreateScalarFunctionInfo info(ScalarFunction("sf_url_encode",
                                                 {FunctionParameter("text", LogicalType::VARCHAR)},
                                                 LogicalType::VARCHAR, UrlEncode));
    info.descriptions.push_back({{LogicalType::VARCHAR},
                                 {"text"},
                                 "Percent-encodes text for use in a URL.",
                                 {"sf_url_encode('SELECT Id FROM Account')"},
                                 {TYPE_NAME, "utility"}});
    loader.RegisterFunction(std::move(info));
}

} // namespace

extern "C" void salesforce_register(ExtensionLoader &loader) {
    loader.SetDescription("Query, sync and write Salesforce objects as tables");
    auto &config = DBConfig::GetConfig(loader.GetDatabaseInstance());
    RegisterSettings(config);
    RegisterSecretType(loader);
    RegisterStorage(config);
    RegisterTableFunctions(loader);
    RegisterUrlEncode(loader);
    RegisterOptimizer(config);
    RegisterWrites(loader);
}

} // namespace duckdb::salesforce
