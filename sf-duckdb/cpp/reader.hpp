// Turns the Arrow batches of a Rust reader into DuckDB's chunks.
#pragma once

#include "adaptor.hpp"

namespace duckdb::salesforce {

// A running reader, which several threads may share.
struct Reading {
    Reading(ClientContext &context, rust::Box<Reader> reader);

    rust::Box<Reader> reader;
    ArrowTableSchema schema;
};

// One thread's place in its current batch.
class Cursor {
public:
    explicit Cursor(ClientContext &context);

    // Waits briefly for rows. After Step::Batch, `rows` holds some until the next call.
    Step Advance(Reading &reading);
    idx_t BatchNumber() const { return batch.batch_index; }

    DataChunk rows;

private:
    ArrowScanLocalState batch;
};

// Hands the thread back for a moment. The CLI and Python draw the progress bar and notice Ctrl-C
// only between tasks.
AsyncResult Pause();

} // namespace duckdb::salesforce
