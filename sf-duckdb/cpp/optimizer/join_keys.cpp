#include "optimizer/join_keys.hpp"

#include "optimizer/pass_through.hpp"
#include "optimizer/trace.hpp"

namespace duckdb::salesforce {
namespace {

// Bounds the memory that keys take. The planner decides whether fewer are worth sending.
constexpr idx_t MAX_KEYS = 500'000;
constexpr const char *OPERATOR_NAME = "SALESFORCE_JOIN_KEYS";

class PhysicalCollectKeys : public PhysicalOperator {
public:
    PhysicalCollectKeys(PhysicalPlan &plan, PhysicalOperator &child, unique_ptr<Expression> key,
                        shared_ptr<JoinKeys> keys)
        : PhysicalOperator(plan, PhysicalOperatorType::EXTENSION, child.types,
                           child.estimated_cardinality),
          key(std::move(key)), keys(std::move(keys)) {
        children.push_back(child);
    }

    string GetName() const override { return OPERATOR_NAME; }
    bool ParallelOperator() const override { return true; }

    unique_ptr<OperatorState> GetOperatorState(ExecutionContext &context) const override {
        return make_uniq<State>(context.client, *key);
    }

    OperatorResultType Execute(ExecutionContext &, DataChunk &input, DataChunk &output,
                               GlobalOperatorState &, OperatorState &state_p) const override {
        auto &state = state_p.Cast<State>();
        state.values.Reset();
        state.executor.Execute(input, state.values);
        keys->Collect(state.values.data[0], input.size());
        output.Reference(input);
        return OperatorResultType::NEED_MORE_INPUT;
    }

private:
    struct State : OperatorState {
        State(ClientContext &context, const Expression &key) : executor(context, key) {
            values.Initialize(context, {key.GetReturnType()});
        }

        ExpressionExecutor executor;
        DataChunk values;
    };

    unique_ptr<Expression> key;
    shared_ptr<JoinKeys> keys;
};

struct LogicalCollectKeys : LogicalPassThrough {
    LogicalCollectKeys(unique_ptr<LogicalOperator> child, unique_ptr<Expression> key,
                       shared_ptr<JoinKeys> keys)
        : LogicalPassThrough(OPERATOR_NAME, std::move(child)), keys(std::move(keys)) {
        expressions.push_back(std::move(key));
    }

    PhysicalOperator &CreatePlan(ClientContext &, PhysicalPlanGenerator &planner) override {
        return planner.Make<PhysicalCollectKeys>(planner.CreatePlan(*children[0]),
                                                 std::move(expressions[0]), keys);
    }

    shared_ptr<JoinKeys> keys;
};

bool DropsUnmatchedLeftRows(JoinType type) {
    return type == JoinType::INNER || type == JoinType::SEMI || type == JoinType::RIGHT ||
           type == JoinType::RIGHT_SEMI || type == JoinType::RIGHT_ANTI;
}

bool IsEquality(ExpressionType type) {
    return type == ExpressionType::COMPARE_EQUAL ||
           type == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
}

bool IsLowerBound(ExpressionType type) {
    return type == ExpressionType::COMPARE_GREATERTHAN ||
           type == ExpressionType::COMPARE_GREATERTHANOREQUALTO;
}

bool IsBound(ExpressionType type) {
    return IsLowerBound(type) || type == ExpressionType::COMPARE_LESSTHAN ||
           type == ExpressionType::COMPARE_LESSTHANOREQUALTO;
}

} // namespace

bool JoinKeys::Add(Value key) {
    if (IsBound(comparison) && !keys.empty()) {
        if (IsLowerBound(comparison) ? key >= *keys.begin() : key <= *keys.begin()) {
            return false;
        }
        keys.clear();
    }
    return keys.insert(std::move(key)).second;
}

void JoinKeys::Collect(const Vector &values, idx_t count) {
    lock_guard<mutex> guard(lock);
    for (idx_t row = 0; row < count && !abandoned; row++) {
        auto value = values.GetValue(row);
        auto matches_null =
            value.IsNull() && comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
        auto is_new = !value.IsNull() && Add(std::move(value));
        if (used && (is_new || matches_null)) {
            throw InvalidInputException("a join found keys after its Salesforce scan had started; "
                                        "SET sf_pushdown = false to run this query");
        }
        if (matches_null || keys.size() > MAX_KEYS) {
            abandoned = true;
            keys = {};
        }
    }
}

void JoinKeys::AddTo(Request &request) {
    lock_guard<mutex> guard(lock);
    if (abandoned) {
        return;
    }
    used = true;
    if (IsBound(comparison) && !keys.empty()) {
        request.filters.push_back(Comparison(field, comparison, *keys.begin()));
        return;
    }
    Named hint{field.name, {}};
    for (auto &key : keys) {
        hint.value.items.push_back(ToScalar(key));
    }
    request.keys.push_back(std::move(hint));
}

void CollectJoinKeys(LogicalOperator &op) {
    if (!IsStreamingJoin(op)) {
        return;
    }
    auto &join = op.Cast<LogicalComparisonJoin>();
    auto trace = Trace::ThroughJoins(*join.children[0]);
    if (!trace || !DropsUnmatchedLeftRows(join.join_type)) {
        return;
    }
    for (auto &condition : join.conditions) {
        auto comparison =
            condition.IsComparison() ? condition.GetComparisonType() : ExpressionType::INVALID;
        // As in `SystemModstamp > (SELECT max(SystemModstamp) FROM copy)`.
        auto is_sole_bound = IsBound(comparison) && join.conditions.size() == 1;
        if (!(IsEquality(comparison) || is_sole_bound) || condition.GetRHS().IsVolatile()) {
            continue;
        }
        auto probed = trace->Describe(condition.GetLHS());
        if (probed.role != Role::Field || probed.kind == Kind::Any || probed.kind == Kind::Struct) {
            continue;
        }
        auto keys = make_shared_ptr<JoinKeys>(std::move(probed), comparison);
        auto &data = trace->Data();
        data.join_keys.push_back(keys);
        auto &shown = data.explanation["Join keys"];
        shown += (shown.empty() ? "" : ", ") + string(keys->field.name);
        join.children[1] = make_uniq<LogicalCollectKeys>(std::move(join.children[1]),
                                                         condition.GetRHS().Copy(), keys);
    }
}

} // namespace duckdb::salesforce
