// DuckDB's log, for a write's own threads. The generated bridge includes this file, so it stays
// light.
#pragma once

#include "rust/cxx.h"

namespace duckdb {
class DatabaseInstance;
}

namespace duckdb::salesforce {

class JobLog {
public:
    explicit JobLog(DatabaseInstance &db) : db(db) {}

    // Returns once the message is stored.
    void record(rust::Str message) const;

private:
    DatabaseInstance &db;
};

} // namespace duckdb::salesforce
