// The sf_* settings that Rust lists.
#include "adaptor.hpp"

#include <array>

namespace duckdb::salesforce {
namespace {

constexpr size_t MAX_SETTINGS = 96;

// DuckDB does not tell a callback which setting it is for, so each position has its own.
template <size_t INDEX> void CheckSetting(ClientContext &, SetScope, Value &value) {
    check_setting(INDEX, ToScalar(value));
}

template <size_t... INDEX>
constexpr std::array<set_option_callback_t, sizeof...(INDEX)>
Checks(std::index_sequence<INDEX...>) {
    return {CheckSetting<INDEX>...};
}

} // namespace

void RegisterSettings(DBConfig &config) {
    constexpr auto checks = Checks(std::make_index_sequence<MAX_SETTINGS>());
    size_t index = 0;
    for (auto &setting : setting_specs()) {
        auto type = TypeOf(setting.kind);
        config.AddExtensionOption(Identifier(string(setting.name)), string(setting.description),
                                  type, Value(string(setting.initial)).DefaultCastAs(type),
                                  checks.at(index++));
    }
}

} // namespace duckdb::salesforce
