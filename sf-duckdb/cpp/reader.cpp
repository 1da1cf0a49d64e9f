// Feeds DuckDB's threads from a Rust stream of Arrow batches.
#include "reader.hpp"

#include "optimizer/join_keys.hpp"
#include "table_function.hpp"

namespace duckdb::salesforce {
namespace {

struct SharedState : GlobalTableFunctionState {
    idx_t MaxThreads() const override { return threads; }

    // Starts at the first demand for rows, by when the joins above have seen all their keys.
    void Start(ClientContext &context, const SourceData &data) {
        lock_guard<mutex> guard(lock);
        if (failure.HasError()) {
            failure.Throw();
        }
        if (started) {
            return;
        }
        try {
            auto request = data.RequestFor(columns, positions);
            for (auto &keys : data.join_keys) {
                keys->AddTo(request);
            }
            reading =
                make_uniq<Reading>(context, start_reading(Host(context), data.source(), request));
        } catch (std::exception &error) {
            // Keeps the other threads from starting the same work again.
            failure = ErrorData(error);
            throw;
        }
        started = true;
    }

    idx_t threads = 1;
    vector<ColumnIndex> columns;

    mutex lock;
    atomic<bool> started{false};
    ErrorData failure;
    unique_ptr<Reading> reading;
    vector<optional_idx> positions;
};

struct ThreadState : LocalTableFunctionState {
    explicit ThreadState(ClientContext &context) : cursor(context) {}

    Cursor cursor;
};

struct Resume : AsyncTask {
    void Execute() override {}
};

bool Yield(TableFunctionInput &input) {
    auto blocked = Pause();
    return input.HandleBlocked(blocked);
}

void Emit(ClientContext &context, const SharedState &shared, DataChunk &rows, DataChunk &output) {
    auto count = rows.size();
    output.SetChildCardinality(count);
    for (idx_t i = 0; i < output.ColumnCount(); i++) {
        auto &target = output.data[i];
        if (!shared.positions[i].IsValid()) {
            target.Reference(Value(target.GetType()), count_t(count));
            continue;
        }
        auto &column = rows.data[shared.positions[i].GetIndex()];
        if (column.GetType() == target.GetType()) {
            target.Reference(column);
        } else {
            VectorOperations::Cast(context, column, target, count);
        }
    }
}

void Read(ClientContext &context, TableFunctionInput &input, DataChunk &output) {
    auto &shared = input.global_state->Cast<SharedState>();
    auto &cursor = input.local_state->Cast<ThreadState>().cursor;
    if (!shared.started) {
        shared.Start(context, input.bind_data->Cast<SourceData>());
    }
    auto step = cursor.Advance(*shared.reading);
    while (step == Step::Waiting && !Yield(input)) {
        step = cursor.Advance(*shared.reading);
    }
    if (step == Step::Batch) {
        Emit(context, shared, cursor.rows, output);
    }
}

unique_ptr<GlobalTableFunctionState> InitShared(ClientContext &, TableFunctionInitInput &input) {
    auto shared = make_uniq<SharedState>();
    shared->columns = input.column_indexes;
    // Under a limit, further threads would fetch pages that nobody reads.
    if (!input.bind_data->Cast<SourceData>().may_stop_early) {
        shared->threads = GlobalTableFunctionState::MAX_THREADS;
    }
    return std::move(shared);
}

unique_ptr<LocalTableFunctionState> InitThread(ExecutionContext &context, TableFunctionInitInput &,
                                               GlobalTableFunctionState *) {
    return make_uniq<ThreadState>(context.client);
}

double Progress(ClientContext &, const FunctionData *, const GlobalTableFunctionState *state) {
    auto &shared = state->Cast<SharedState>();
    return shared.started ? 100 * progress(*shared.reading->reader) : 0;
}

OperatorPartitionData BatchNumber(ClientContext &, TableFunctionGetPartitionInput &input) {
    return OperatorPartitionData(input.local_state->Cast<ThreadState>().cursor.BatchNumber());
}

} // namespace

AsyncResult Pause() {
    vector<unique_ptr<AsyncTask>> tasks;
    tasks.push_back(make_uniq<Resume>());
    return AsyncResult(std::move(tasks));
}

Reading::Reading(ClientContext &context, rust::Box<Reader> reader) : reader(std::move(reader)) {
    ArrowSchemaWrapper exported;
    export_reader_schema(Host(context), *this->reader, &exported.arrow_schema);
    ArrowTableFunction::PopulateArrowTableSchema(context, schema, exported.arrow_schema);
}

Cursor::Cursor(ClientContext &context) : batch(make_uniq<ArrowArrayWrapper>(), context) {}

Step Cursor::Advance(Reading &reading) {
    auto remaining = [&] {
        return NumericCast<idx_t>(batch.chunk->arrow_array.length) - batch.chunk_offset;
    };
    if (remaining() == 0) {
        batch.context.BlockingInterruptCheck();
        auto next = make_shared_ptr<ArrowArrayWrapper>();
        auto step = next_batch(*reading.reader, &next->arrow_array, batch.batch_index);
        if (step != Step::Batch) {
            return step;
        }
        batch.Reset();
        batch.chunk = std::move(next);
    }
    if (rows.ColumnCount() != reading.schema.GetTypes().size()) {
        rows.Initialize(batch.context, reading.schema.GetTypes());
    }
    rows.Reset();
    rows.SetChildCardinality(MinValue<idx_t>(STANDARD_VECTOR_SIZE, remaining()));
    ArrowTableFunction::ArrowToDuckDB(batch, reading.schema.GetColumns(), rows);
    batch.chunk_offset += rows.size();
    return Step::Batch;
}

void AddReader(TableFunction &function) {
    function.function = Read;
    function.init_global = InitShared;
    function.init_local = InitThread;
    function.table_scan_progress = Progress;
    function.get_partition_data = BatchNumber;
}

} // namespace duckdb::salesforce
