// As a sink it hands every row to Rust; only then, as a source, does it let Rust send them.
#include "write/operator.hpp"

#include "duckdb/execution/operator/projection/physical_projection.hpp"
#include "duckdb/logging/log_manager.hpp"
#include "duckdb/parallel/pipeline.hpp"
#include "reader.hpp"
#include "write/chunks.hpp"

namespace duckdb::salesforce {
namespace {

struct Collecting : GlobalSinkState {
    explicit Collecting(rust::Box<Writer> writer) : writer(std::move(writer)) {}

    rust::Box<Writer> writer;
};

// DuckDB drops this state as soon as the statement ends, which the sink's may outlive.
struct Sending : GlobalSourceState {
    ~Sending() override {
        if (started) {
            finish_write(**sender);
        }
    }

    optional<rust::Box<Sender>> sender;
    atomic<bool> started{false};
};

class PhysicalWrite : public PhysicalOperator {
public:
    PhysicalWrite(PhysicalPlan &plan, WriteStatement statement, vector<string> names)
        : PhysicalOperator(plan, PhysicalOperatorType::EXTENSION, {LogicalType::BIGINT}, 1),
          statement(std::move(statement)), names(std::move(names)) {}

    string GetName() const override { return "SALESFORCE_WRITE"; }
    bool IsSink() const override { return true; }
    bool SinkOrderDependent() const override { return true; }
    bool IsSource() const override { return true; }

    InsertionOrderPreservingMap<string> ParamsToString() const override {
        InsertionOrderPreservingMap<string> parameters;
        parameters["Object"] = string(statement.object);
        parameters["Fields"] = StringUtil::Join(names, "\n");
        return parameters;
    }

    unique_ptr<GlobalSinkState> GetGlobalSinkState(ClientContext &context) const override {
        ArrowSchemaWrapper schema;
        ExportSchema(context, children[0].get().GetTypes(), names, schema.arrow_schema);
        return make_uniq<Collecting>(start_write(Host(context), statement, &schema.arrow_schema,
                                                 std::make_unique<JobLog>(*context.db)));
    }

    SinkResultType Sink(ExecutionContext &context, DataChunk &chunk,
                        OperatorSinkInput &input) const override {
        ArrowArrayWrapper rows;
        ExportChunk(context.client, chunk, rows.arrow_array);
        push_rows(*input.global_state.Cast<Collecting>().writer, &rows.arrow_array);
        return SinkResultType::NEED_MORE_INPUT;
    }

    unique_ptr<GlobalSourceState> GetGlobalSourceState(ClientContext &) const override {
        return make_uniq<Sending>();
    }

    ProgressData GetProgress(ClientContext &, GlobalSourceState &state) const override {
        auto &sending = state.Cast<Sending>();
        return {sending.started ? write_progress(**sending.sender) : 0, 1};
    }

protected:
    SourceResultType GetDataInternal(ExecutionContext &context, DataChunk &chunk,
                                     OperatorSourceInput &input) const override {
        auto &sending = input.global_state.Cast<Sending>();
        context.client.BlockingInterruptCheck();
        if (!sending.started) {
            sending.sender = send_rows(*sink_state->Cast<Collecting>().writer);
            sending.started = true;
        }
        uint64_t written = 0;
        while (!await_write(**sending.sender, written)) {
            context.client.BlockingInterruptCheck();
            if (input.interrupt_state.CanCallback()) {
                Pause().ScheduleTasks(input.interrupt_state, context.pipeline->executor);
                return SourceResultType::BLOCKED;
            }
        }
        chunk.data[0].Append(Value::BIGINT(NumericCast<int64_t>(written)));
        return SourceResultType::FINISHED;
    }

private:
    WriteStatement statement;
    vector<string> names;
};

} // namespace

void JobLog::record(rust::Str message) const {
    DUCKDB_LOG_INFO(db, string(message));
    db.GetLogManager().Flush();
}

LogicalWrite::LogicalWrite(TableIndex index, WriteStatement statement, vector<string> names,
                           unique_ptr<LogicalOperator> child)
    : index(index), statement(std::move(statement)), names(std::move(names)) {
    // Referring to every column keeps the optimizer from pruning any.
    child->ResolveOperatorTypes();
    auto bindings = child->GetColumnBindings();
    for (idx_t i = 0; i < bindings.size(); i++) {
        expressions.push_back(make_uniq<BoundColumnRefExpression>(child->types[i], bindings[i]));
    }
    children.push_back(std::move(child));
}

PhysicalOperator &LogicalWrite::CreatePlan(ClientContext &context, PhysicalPlanGenerator &planner) {
    vector<LogicalType> column_types;
    for (auto &column : expressions) {
        // Arrow's time would drop the offset, and its null type has no buffers to share.
        auto type = column->GetReturnType().id();
        if (type == LogicalTypeId::TIME_TZ || type == LogicalTypeId::SQLNULL) {
            column = BoundCastExpression::AddCastToType(context, std::move(column),
                                                        LogicalType::VARCHAR);
        }
        column_types.push_back(column->GetReturnType());
    }
    auto &input = planner.CreatePlan(*children[0]);
    auto &columns = planner.Make<PhysicalProjection>(
        std::move(column_types), std::move(expressions), input.estimated_cardinality);
    columns.children.push_back(input);
    auto &write = planner.Make<PhysicalWrite>(std::move(statement), std::move(names));
    write.children.push_back(columns);
    return write;
}

} // namespace duckdb::salesforce
