// A second connection on which Rust runs SQL and commits, whatever the calling statement does.
// The generated bridge includes this file, so it stays light.
#pragma once

#include "host.hpp"

#include <memory>

namespace duckdb {
class Connection;
class QueryResult;
} // namespace duckdb

namespace duckdb::salesforce {

struct SchemaFacts;
struct TableFacts;

class SideConnection {
public:
    SideConnection(ClientContext &caller, rust::Str function);
    ~SideConnection();

    const Host &host() const { return own_host; }
    void set(rust::Str setting, rust::Str value);
    TableFacts table(rust::Str catalog, rust::Str schema, rust::Str name);

    // Runs one statement, and gives the schema of its result. `next` then gives the rows.
    void run(rust::Str sql, ArrowSchema *out);
    bool next(ArrowArray *out);

private:
    std::unique_ptr<Connection> connection;
    std::unique_ptr<QueryResult> result;
    Host own_host;
};

std::unique_ptr<SideConnection> open_side_connection(const Host &host, rust::Str function);
bool is_in_transaction(const Host &host);
bool has_temporary_table(const Host &host, rust::Str name);
SchemaFacts resolve_schema(const Host &host, rust::Slice<const rust::String> path);
rust::Vec<rust::String> split_name(rust::Str text);
int64_t interval_micros(rust::Str text);

} // namespace duckdb::salesforce
