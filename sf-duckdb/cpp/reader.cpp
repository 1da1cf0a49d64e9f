// Feeds DuckDB's threads from a Rust stream of Arrow batches.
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
            reader = start_reading(Host(context), data.source(), request);
            ArrowSchemaWrapper exported;
            export_reader_schema(Host(context), **reader, &exported.arrow_schema);
            ArrowTableFunction::PopulateArrowTableSchema(context, schema, exported.arrow_schema);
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
    optional<rust::Box<Reader>> reader;
    vector<optional_idx> positions;
    ArrowTableSchema schema;
};

struct ThreadState : ArrowScanLocalState {
    explicit ThreadState(ClientContext &context)
        : ArrowScanLocalState(make_uniq<ArrowArrayWrapper>(), context) {}

    idx_t Remaining() const { return NumericCast<idx_t>(chunk->arrow_array.length) - chunk_offset; }

    bool ready = false;
    DataChunk converted;
};

struct Resume : AsyncTask {
    void Execute() override {}
};

// Hands the thread back for a moment. The CLI and Python draw the progress bar and notice Ctrl-C
// only between tasks.
bool Yield(TableFunctionInput &input) {
    vector<unique_ptr<AsyncTask>> tasks;
    tasks.push_back(make_uniq<Resume>());
    AsyncResult blocked(std::move(tasks));
    return input.HandleBlocked(blocked);
}

void Emit(ClientContext &context, SharedState &shared, ThreadState &thread, DataChunk &output) {
    auto count = MinValue<idx_t>(STANDARD_VECTOR_SIZE, thread.Remaining());
    thread.converted.Reset();
    thread.converted.SetChildCardinality(count);
    ArrowTableFunction::ArrowToDuckDB(thread, shared.schema.GetColumns(), thread.converted);
    thread.chunk_offset += count;

    output.SetChildCardinality(count);
    for (idx_t i = 0; i < output.ColumnCount(); i++) {
        auto &target = output.data[i];
        if (!shared.positions[i].IsValid()) {
            target.Reference(Value(target.GetType()), count_t(count));
            continue;
        }
        auto &column = thread.converted.data[shared.positions[i].GetIndex()];
        if (column.GetType() == target.GetType()) {
            target.Reference(column);
        } else {
            VectorOperations::Cast(context, column, target, count);
        }
    }
}

void Read(ClientContext &context, TableFunctionInput &input, DataChunk &output) {
    auto &shared = input.global_state->Cast<SharedState>();
    auto &thread = input.local_state->Cast<ThreadState>();
    if (!thread.ready) {
        shared.Start(context, input.bind_data->Cast<SourceData>());
        if (!shared.schema.GetTypes().empty()) {
            thread.converted.Initialize(context, shared.schema.GetTypes());
        }
        thread.ready = true;
    }
    while (thread.Remaining() == 0) {
        context.BlockingInterruptCheck();
        auto batch = make_shared_ptr<ArrowArrayWrapper>();
        auto step = next_batch(**shared.reader, &batch->arrow_array, thread.batch_index);
        if (step == Step::Done || (step == Step::Waiting && Yield(input))) {
            return;
        }
        thread.Reset();
        thread.chunk = std::move(batch);
    }
    Emit(context, shared, thread, output);
}

unique_ptr<GlobalTableFunctionState> InitShared(ClientContext &, TableFunctionInitInput &input) {
    auto shared = make_uniq<SharedState>();
    shared->columns = input.column_indexes;
    // Under a limit, further threads would fetch pages that nobody reads.
    if (!input.bind_data->Cast<SourceData>().hints.limited) {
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
    return shared.started ? 100 * progress(**shared.reader) : 0;
}

OperatorPartitionData BatchNumber(ClientContext &, TableFunctionGetPartitionInput &input) {
    return OperatorPartitionData(input.local_state->Cast<ThreadState>().batch_index);
}

} // namespace

void AddReader(TableFunction &function) {
    function.function = Read;
    function.init_global = InitShared;
    function.init_local = InitThread;
    function.table_scan_progress = Progress;
    function.get_partition_data = BatchNumber;
}

} // namespace duckdb::salesforce
