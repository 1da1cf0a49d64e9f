// What every unit of the adaptor needs: DuckDB, the bridge and the parts of the extension.
//
// An error from Rust arrives as a rust::Error whose text is DuckDB's own JSON form of an exception,
// so it needs no translation on its way out.
#pragma once

#include "duckdb_api.hpp"
#include "sf-duckdb/src/bridge/mod.rs.h"

namespace duckdb::salesforce {

// The name of the extension, of its ATTACH type and of its secret type.
constexpr const char *TYPE_NAME = "salesforce";

Kind KindOf(const LogicalType &type);
LogicalType TypeOf(Kind kind);
Scalar ToScalar(const Value &value);
Named ToNamed(const string &name, const Value &value);

void RegisterSettings(DBConfig &config);
void RegisterSecretType(ExtensionLoader &loader);
void RegisterStorage(DBConfig &config);
void RegisterTableFunctions(ExtensionLoader &loader);
void RegisterOptimizer(DBConfig &config);
void RegisterWrites(ExtensionLoader &loader);

} // namespace duckdb::salesforce
