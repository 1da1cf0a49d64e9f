// What Rust may ask of DuckDB. The generated bridge includes this file, so it stays light.
#pragma once

#include "rust/cxx.h"

struct ArrowArray;
struct ArrowSchema;

namespace duckdb {
class ClientContext;
}

namespace duckdb::salesforce {

struct Attached;
struct ConnectionState;
struct Named;
struct StoredSecret;

// One connection, for the length of one call into Rust.
class Host {
public:
    explicit Host(ClientContext &context) : context(context) {}

    void check_interrupt() const;
    bool allows_external_access() const;
    rust::String setting(rust::Str name) const;
    rust::Vec<StoredSecret> secrets() const;
    const Attached &catalog(rust::Str alias) const;
    const ConnectionState &state() const;

    ClientContext &context;
};

} // namespace duckdb::salesforce
