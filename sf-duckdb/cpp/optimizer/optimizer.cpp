// Tells each Salesforce scan what the finished plan does with its rows. Filters, orders and limits
// stay in the plan, so they only save work; an aggregate that Salesforce computes is replaced.
#include "optimizer/files.hpp"
#include "optimizer/holds.hpp"
#include "optimizer/join_keys.hpp"
#include "optimizer/literals.hpp"
#include "optimizer/pass_through.hpp"
#include "optimizer/trace.hpp"

namespace duckdb::salesforce {
namespace {

// Presents a scan's columns under the bindings of the operator that it replaces.
struct LogicalRelabel : LogicalPassThrough {
    LogicalRelabel(unique_ptr<LogicalOperator> scan, vector<ColumnBinding> bindings)
        : LogicalPassThrough("SALESFORCE_AGGREGATE", std::move(scan)),
          bindings(std::move(bindings)) {}

    vector<ColumnBinding> GetColumnBindings() override { return bindings; }

    PhysicalOperator &CreatePlan(ClientContext &, PhysicalPlanGenerator &planner) override {
        return planner.CreatePlan(*children[0]);
    }

    vector<ColumnBinding> bindings;
};

// How many rows a limit reads, if that is a constant.
optional_idx RowsRead(const LogicalLimit &limit) {
    auto offset = limit.offset_val.Type();
    if (limit.limit_val.Type() != LimitNodeType::CONSTANT_VALUE ||
        (offset != LimitNodeType::CONSTANT_VALUE && offset != LimitNodeType::UNSET)) {
        return {};
    }
    return limit.limit_val.GetConstantValue() +
           (offset == LimitNodeType::UNSET ? 0 : limit.offset_val.GetConstantValue());
}

// Whether `op` hands on what it makes of this child's rows as they come.
bool Streams(const LogicalOperator &op, const LogicalOperator &child) {
    switch (op.type) {
    case LogicalOperatorType::LOGICAL_FILTER:
    case LogicalOperatorType::LOGICAL_PROJECTION:
    case LogicalOperatorType::LOGICAL_UNION:
        return true;
    default:
        return IsStreamingJoin(op) && &child == op.children[0].get();
    }
}

class Pushdown {
public:
    explicit Pushdown(ClientContext &context) : context(context) {}

    void Visit(unique_ptr<LogicalOperator> &op) {
        if (IsHeldZeroLimit(*op)) {
            Pushdown below(*this);
            below.plan_only = true;
            for (auto &child : op->children) {
                below.Visit(child);
            }
            op = make_uniq<LogicalEmptyResult>(std::move(op));
            return;
        }
        if (auto trace = Trace::Of(*op)) {
            trace->Data().may_stop_early = under_limit;
            Push(*trace, Request{});
            return;
        }
        if (op->children.size() == 1) {
            if (auto trace = Trace::Of(*op->children[0])) {
                PushConsumer(op, *trace);
                return;
            }
        }
        Pushdown below(*this);
        below.repeated |= op->type == LogicalOperatorType::LOGICAL_RECURSIVE_CTE;
        for (auto &child : op->children) {
            below.under_limit = op->type == LogicalOperatorType::LOGICAL_LIMIT
                                    ? RowsRead(op->Cast<LogicalLimit>()).IsValid()
                                    : under_limit && Streams(*op, *child);
            below.Visit(child);
        }
        if (!repeated && pushdown_enabled(Host(context))) {
            CollectJoinKeys(*op);
        }
    }

private:
    // `op` reads the rows of one scan, filtered and projected.
    void PushConsumer(unique_ptr<LogicalOperator> &op, const Trace &trace) {
        Request hints{};
        switch (op->type) {
        case LogicalOperatorType::LOGICAL_LIMIT:
            if (auto rows = RowsRead(op->Cast<LogicalLimit>()); rows.IsValid()) {
                hints.limited = true;
                hints.limit = rows.GetIndex();
                trace.Data().may_stop_early = true;
            }
            break;
        case LogicalOperatorType::LOGICAL_TOP_N: {
            auto &top = op->Cast<LogicalTopN>();
            hints.limited = true;
            hints.limit = top.limit + top.offset;
            for (auto &order : top.orders) {
                hints.order.push_back({trace.Describe(*order.expression),
                                       order.type == OrderType::DESCENDING,
                                       order.null_order == OrderByNullType::NULLS_FIRST});
            }
            break;
        }
        case LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
            if (PushAggregate(op, trace)) {
                return;
            }
            break;
        case LogicalOperatorType::LOGICAL_DISTINCT:
            if (PushDistinct(op->children[0], trace, op->Cast<LogicalDistinct>())) {
                return;
            }
            break;
        default:
            break;
        }
        Push(trace, std::move(hints));
    }

    bool PushAggregate(unique_ptr<LogicalOperator> &op, const Trace &trace) {
        auto &aggregate = op->Cast<LogicalAggregate>();
        auto &sets = aggregate.grouping_sets;
        if (!aggregate.grouping_functions.empty() || sets.size() > 1 ||
            (sets.size() == 1 && sets[0].size() != aggregate.groups.size())) {
            return false;
        }
        Request hints{};
        for (auto &group : aggregate.groups) {
            hints.groups.push_back(trace.Describe(*group));
        }
        for (auto &expression : aggregate.expressions) {
            hints.aggregates.push_back(trace.Describe(*expression));
        }
        return Replace(op, trace, std::move(hints));
    }

    // Groups by every column of `input`. DISTINCT stays above, and finds no repeats.
    bool PushDistinct(unique_ptr<LogicalOperator> &input, const Trace &trace,
                      const LogicalDistinct &distinct) {
        if (distinct.distinct_type != DistinctType::DISTINCT) {
            return false;
        }
        input->ResolveOperatorTypes();
        Request hints{};
        auto bindings = input->GetColumnBindings();
        for (idx_t i = 0; i < bindings.size(); i++) {
            hints.groups.push_back(
                trace.Describe(BoundColumnRefExpression(input->types[i], bindings[i])));
        }
        return Replace(input, trace, std::move(hints));
    }

    // Puts a scan of the groups and aggregates in the place of `op`, if Salesforce computes them.
    bool Replace(unique_ptr<LogicalOperator> &op, const Trace &trace, Request hints) {
        auto &data = trace.Data();
        hints.filters = trace.Filters();
        auto verdict = judge_aggregate(Host(context), data.source(), hints);
        if (!verdict.pushed) {
            data.hints.local_aggregate = std::move(verdict.reason);
            return false;
        }
        op->ResolveOperatorTypes();
        auto &rows = trace.Scan();
        auto grouped = make_uniq<SourceData>(data.shared);
        grouped->hints = std::move(hints);
        auto &grouped_data = *grouped;
        auto scan = make_uniq<LogicalGet>(rows.table_index, rows.function, std::move(grouped),
                                          op->types, vector<Identifier>());
        for (auto *nodes : {&grouped_data.hints.groups, &grouped_data.hints.aggregates}) {
            for (auto &node : *nodes) {
                scan->AddColumnId(scan->names.size());
                scan->names.emplace_back(string(node.role == Role::Field ? node.name : node.sql));
            }
        }
        scan->SetEstimatedCardinality(grouped_data.hints.groups.empty() ? 1 : STANDARD_VECTOR_SIZE);
        Explain(*scan, grouped_data);
        op = make_uniq<LogicalRelabel>(std::move(scan), op->GetColumnBindings());
        return true;
    }

    void Push(const Trace &trace, Request hints) {
        auto &data = trace.Data();
        hints.filters = trace.Filters();
        hints.local_aggregate = data.hints.local_aggregate;
        data.hints = std::move(hints);
        Explain(trace.Scan(), data);
    }

    void Explain(LogicalGet &scan, SourceData &data) {
        vector<optional_idx> positions;
        auto request = data.RequestFor(scan.GetColumnIds(), positions);
        for (auto &entry : explain_scan(Host(context), data.source(), request, plan_only)) {
            data.explanation[string(entry.name)] = string(entry.value.text);
        }
    }

    ClientContext &context;
    // Below LIMIT 0: the plan is kept for the diagnostics and never run.
    bool plan_only = false;
    // In a recursive query, where a join is built many times.
    bool repeated = false;
    // Below a limit that takes rows as they come.
    bool under_limit = false;
};

// An object's rows come in no defined order. To keep that order in a table, DuckDB would store
// each batch by itself and then copy them all together.
void ReleaseOrder(LogicalOperator &op) {
    if (SourceData::OfObjectScan(op)) {
        op.Cast<LogicalGet>().function.order_preservation_type = OrderPreservationType::NO_ORDER;
    } else if (op.type == LogicalOperatorType::LOGICAL_PROJECTION ||
               op.type == LogicalOperatorType::LOGICAL_FILTER) {
        ReleaseOrder(*op.children[0]);
    }
}

} // namespace

void RegisterOptimizer(DBConfig &config) {
    OptimizerExtension extension;
    extension.pre_optimize_function = [](OptimizerExtensionInput &input,
                                         unique_ptr<LogicalOperator> &plan) {
        if (ContainsScan(*plan)) {
            // DuckDB refuses too, but only after it has read every row.
            if (plan->type == LogicalOperatorType::LOGICAL_VACUUM) {
                throw NotImplementedException("a Salesforce object takes no ANALYZE or VACUUM");
            }
            RewriteLiterals(input.context, *plan);
            Hold(*plan);
        }
    };
    extension.optimize_function = [](OptimizerExtensionInput &input,
                                     unique_ptr<LogicalOperator> &plan) {
        ReleaseDistinctCounts(*plan);
        if (ContainsScan(*plan)) {
            Pushdown(input.context).Visit(plan);
            DeferFiles(plan);
            if (plan->type == LogicalOperatorType::LOGICAL_CREATE_TABLE ||
                plan->type == LogicalOperatorType::LOGICAL_INSERT) {
                ReleaseOrder(*plan->children[0]);
            }
        }
    };
    OptimizerExtension::Register(config, std::move(extension));
}

} // namespace duckdb::salesforce
