#include "optimizer/holds.hpp"

#include "optimizer/no_copy.hpp"
#include "optimizer/trace.hpp"

namespace duckdb::salesforce {
namespace {

constexpr const char *HELD = "held by salesforce";

// The limit that has the last word on the rows of `op`, if there is one.
optional_ptr<BoundLimitNode> FinalLimit(LogicalOperator &op) {
    switch (op.type) {
    case LogicalOperatorType::LOGICAL_LIMIT:
        return op.Cast<LogicalLimit>().limit_val;
    case LogicalOperatorType::LOGICAL_PROJECTION:
    case LogicalOperatorType::LOGICAL_MATERIALIZED_CTE:
        return FinalLimit(*op.children.back());
    default:
        return nullptr;
    }
}

// DuckDB would drop everything below LIMIT 0, and the diagnostics are to show that plan. It leaves
// a limit alone that is an expression.
void HoldZero(LogicalOperator &op) {
    auto limit = FinalLimit(op);
    if (limit && limit->Type() == LimitNodeType::CONSTANT_VALUE && limit->GetConstantValue() == 0 &&
        !op.HasSideEffects()) {
        auto zero = make_uniq<BoundConstantExpression>(Value::BIGINT(0));
        zero->SetAlias(HELD);
        *limit = BoundLimitNode::ExpressionValue(std::move(zero));
    }
}

// Keeps a held count from being merged with a plain count of the same column.
struct HeldCount : FunctionData {
    unique_ptr<FunctionData> Copy() const override { return make_uniq<HeldCount>(); }
    bool Equals(const FunctionData &) const override { return true; }
};

// DuckDB would turn count(DISTINCT x) into a grouping by x, which moves every distinct value.
void HoldDistinctCounts(LogicalAggregate &op) {
    auto trace = Trace::Of(*op.children[0]);
    if (!trace || op.grouping_sets.size() > 1) {
        return;
    }
    for (auto &expression : op.expressions) {
        auto node = trace->Describe(*expression);
        if (node.name == "count distinct" && node.arguments[0].role == Role::Field) {
            auto &count = expression->Cast<BoundAggregateExpression>();
            count.FunctionMutable().SetName(HELD);
            RefuseCopies(count.FunctionMutable());
            count.GetAggregateTypeMutable() = AggregateType::NON_DISTINCT;
            count.BindInfoMutable() = make_uniq<HeldCount>();
        }
    }
}

} // namespace

bool ContainsScan(const LogicalOperator &op) {
    return SourceData::OfObjectScan(op) ||
           std::any_of(op.children.begin(), op.children.end(),
                       [](auto &child) { return ContainsScan(*child); });
}

void Hold(LogicalOperator &op, bool is_whole_query) {
    // Beside a join, a held limit would keep DuckDB from dropping the other side too.
    if (is_whole_query) {
        HoldZero(op);
    }
    if (op.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
        HoldDistinctCounts(op.Cast<LogicalAggregate>());
    }
    for (auto &child : op.children) {
        Hold(*child, is_whole_query && op.children.size() == 1);
    }
}

void ReleaseDistinctCounts(LogicalOperator &op) {
    if (op.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
        for (auto &expression : op.expressions) {
            auto &count = expression->Cast<BoundAggregateExpression>();
            if (count.Function().GetName() == HELD) {
                count.FunctionMutable().SetName("count");
                count.FunctionMutable().SetSerializeCallback(nullptr);
                count.FunctionMutable().SetDeserializeCallback(nullptr);
                count.GetAggregateTypeMutable() = AggregateType::DISTINCT;
                count.BindInfoMutable().reset();
                op.Cast<LogicalAggregate>().distinct_validity =
                    TupleDataValidityType::CAN_HAVE_NULL_VALUES;
            }
        }
    }
    for (auto &child : op.children) {
        ReleaseDistinctCounts(*child);
    }
}

bool IsHeldZeroLimit(LogicalOperator &op) {
    auto limit = FinalLimit(op);
    return limit && limit->GetExpression() && limit->GetExpression()->GetAlias() == HELD;
}

} // namespace duckdb::salesforce
