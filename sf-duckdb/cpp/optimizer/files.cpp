#include "optimizer/files.hpp"

#include "optimizer/pass_through.hpp"
#include "optimizer/trace.hpp"
#include "reader.hpp"

namespace duckdb::salesforce {
namespace {

constexpr const char *OPERATOR_NAME = "SALESFORCE_FILES";

struct FileColumn {
    SharedSource source;
    string field;
    // Where the operator's input has the Ids, and its output the files.
    idx_t position;
};

class PhysicalFiles : public PhysicalOperator {
public:
    PhysicalFiles(PhysicalPlan &plan, PhysicalOperator &child, FileColumn column)
        : PhysicalOperator(plan, PhysicalOperatorType::EXTENSION, child.types,
                           child.estimated_cardinality),
          column(std::move(column)) {
        children.push_back(child);
    }

    string GetName() const override { return OPERATOR_NAME; }

    unique_ptr<OperatorState> GetOperatorState(ExecutionContext &context) const override {
        return make_uniq<State>(context.client);
    }

    OperatorResultType Execute(ExecutionContext &context, DataChunk &input, DataChunk &output,
                               GlobalOperatorState &, OperatorState &state_p) const override {
        auto &state = state_p.Cast<State>();
        if (!state.reading) {
            rust::Vec<rust::String> ids;
            for (idx_t row = 0; row < input.size(); row++) {
                ids.push_back(ToScalar(input.GetValue(column.position, row)).text);
            }
            auto reader =
                read_files(Host(context.client), **column.source, column.field, std::move(ids));
            state.reading = make_uniq<Reading>(context.client, std::move(reader));
            state.done = 0;
        }
        auto step = state.cursor.Advance(*state.reading);
        if (step == Step::Done) {
            state.reading.reset();
            return OperatorResultType::NEED_MORE_INPUT;
        }
        if (step == Step::Batch) {
            auto &files = state.cursor.rows;
            output.Slice(input, SelectionVector(state.done, files.size()), files.size());
            output.data[column.position].Reference(files.data[0]);
            state.done += files.size();
        }
        return OperatorResultType::HAVE_MORE_OUTPUT;
    }

private:
    struct State : OperatorState {
        explicit State(ClientContext &context) : cursor(context) {}

        unique_ptr<Reading> reading;
        Cursor cursor;
        idx_t done = 0;
    };

    FileColumn column;
};

struct LogicalFiles : LogicalPassThrough {
    LogicalFiles(unique_ptr<LogicalOperator> child, FileColumn column)
        : LogicalPassThrough(OPERATOR_NAME, std::move(child)), column(std::move(column)) {}

    PhysicalOperator &CreatePlan(ClientContext &, PhysicalPlanGenerator &planner) override {
        return planner.Make<PhysicalFiles>(planner.CreatePlan(*children[0]), column);
    }

    FileColumn column;
};

idx_t CountUses(const LogicalOperator &op, ColumnBinding binding) {
    idx_t uses = 0;
    LogicalOperatorVisitor::EnumerateExpressions(op, [&](const unique_ptr<Expression> *root) {
        ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
            **root, [&](auto &column) { uses += column.Binding() == binding; });
    });
    return uses;
}

// The binding under which `op` hands a column on, if it does so without looking at it.
optional<ColumnBinding> HandedOn(LogicalOperator &op, ColumnBinding binding) {
    auto uses = CountUses(op, binding);
    if (op.type != LogicalOperatorType::LOGICAL_PROJECTION) {
        return uses == 0 ? optional(binding) : std::nullopt;
    }
    for (idx_t i = 0; i < op.expressions.size() && uses == 1; i++) {
        auto &expression = *op.expressions[i];
        if (expression.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF &&
            expression.Cast<BoundColumnRefExpression>().Binding() == binding) {
            return op.GetColumnBindings()[i];
        }
    }
    return {};
}

bool SkipsRows(const LogicalOperator &op) {
    if (op.type == LogicalOperatorType::LOGICAL_TOP_N) {
        return op.Cast<LogicalTopN>().offset > 0;
    }
    return op.type == LogicalOperatorType::LOGICAL_LIMIT &&
           op.Cast<LogicalLimit>().offset_val.Type() != LimitNodeType::UNSET;
}

class Deferral {
public:
    void Visit(unique_ptr<LogicalOperator> &op) {
        if (auto data = SourceData::OfObjectScan(*op)) {
            auto &scan = op->Cast<LogicalGet>();
            for (auto binding : scan.GetColumnBindings()) {
                Defer(scan, *data, binding);
            }
            return;
        }
        // The operator may be wrapped while its children are visited.
        auto &visited = *op;
        auto narrows = visited.type == LogicalOperatorType::LOGICAL_FILTER ||
                       visited.type == LogicalOperatorType::LOGICAL_PROJECTION ||
                       visited.type == LogicalOperatorType::LOGICAL_LIMIT ||
                       visited.type == LogicalOperatorType::LOGICAL_TOP_N || IsListJoin(visited);
        for (auto &child : visited.children) {
            Deferral below;
            if (narrows) {
                below.above = above;
                below.above.push_back({&op, &visited});
            }
            below.Visit(child);
        }
    }

private:
    struct Ancestor {
        unique_ptr<LogicalOperator> *place;
        LogicalOperator *op;
    };

    void Defer(LogicalGet &scan, SourceData &data, ColumnBinding binding) {
        auto &column = scan.GetColumnIndex(binding);
        if (scan.GetColumnType(column).id() != LogicalTypeId::BLOB || column.HasChildren() ||
            !data.join_keys.empty()) {
            return;
        }
        optional<Ancestor> highest;
        idx_t position = 0;
        auto is_needed = leaves_rows_to_engine(data.source(), data.hints);
        for (auto step = above.rbegin(); step != above.rend(); ++step) {
            auto handed = HandedOn(*step->op, binding);
            auto bindings = step->op->GetColumnBindings();
            auto found =
                handed ? std::find(bindings.begin(), bindings.end(), *handed) : bindings.end();
            if (found == bindings.end()) {
                break;
            }
            binding = *handed;
            highest = *step;
            position = NumericCast<idx_t>(found - bindings.begin());
            is_needed |= SkipsRows(*step->op);
        }
        if (highest && is_needed) {
            data.deferred_files.insert(column.GetPrimaryIndex());
            *highest->place =
                make_uniq<LogicalFiles>(std::move(*highest->place),
                                        FileColumn{data.shared, FieldName(scan, column), position});
        }
    }

    // The operators between here and the nearest one that needs every column, the highest first.
    vector<Ancestor> above;
};

} // namespace

void DeferFiles(unique_ptr<LogicalOperator> &plan) {
    Deferral().Visit(plan);
}

} // namespace duckdb::salesforce
