#include "optimizer/literals.hpp"

#include "duckdb/common/types/timestamp.hpp"
#include "optimizer/no_copy.hpp"
#include "optimizer/trace.hpp"

namespace duckdb::salesforce {
namespace {

using Operands = vector<unique_ptr<Expression>>;

// The field that a column holds unchanged.
struct Origin {
    const Source *source;
    string path;
};

// The value that `expression` casts from `from` to TIMESTAMPTZ, if that is what it does.
optional_ptr<unique_ptr<Expression>> ZonedFrom(Expression &expression, LogicalTypeId from) {
    if (!BoundCastExpression::IsCast(expression) ||
        expression.GetReturnType().id() != LogicalTypeId::TIMESTAMP_TZ) {
        return nullptr;
    }
    auto &child = BoundCastExpression::ChildMutable(expression.Cast<BoundFunctionExpression>());
    return child->GetReturnType().id() == from ? &child : nullptr;
}

const Expression &Uncast(const Expression &expression) {
    return BoundCastExpression::IsCast(expression)
               ? *expression.Cast<BoundFunctionExpression>().GetChildren()[0]
               : expression;
}

bool NamesZone(const string &text) {
    timestamp_t parsed;
    auto has_offset = false;
    string_t zone(nullptr, 0);
    Timestamp::TryConvertTimestampTZ(text.data(), text.size(), parsed, true, has_offset, zone);
    return has_offset || zone.GetSize() > 0;
}

// The value without a zone that DuckDB made an instant only because another operand is one, as in
// `BETWEEN '2024-01-01' AND now()`. A cast that the query did not write has its value's location.
optional_ptr<unique_ptr<Expression>> Promoted(Expression &expression) {
    for (auto from : {LogicalTypeId::DATE, LogicalTypeId::TIMESTAMP, LogicalTypeId::VARCHAR}) {
        auto value = ZonedFrom(expression, from);
        if (!value) {
            continue;
        }
        auto cast = expression.GetQueryLocation(), own = (*value)->GetQueryLocation();
        auto is_written = !cast.IsValid() || cast.Start() != own.Start() || cast.End() != own.End();
        auto is_zoneless =
            from != LogicalTypeId::VARCHAR ||
            ((*value)->GetExpressionClass() == ExpressionClass::BOUND_CONSTANT &&
             !NamesZone((*value)->Cast<BoundConstantExpression>().GetValue().ToString()));
        return !is_written && is_zoneless ? value : nullptr;
    }
    return nullptr;
}

// DuckDB's casts use the session's zone, so this keeps the bits instead.
unique_ptr<Expression> InUtc(unique_ptr<Expression> instant) {
    ScalarFunction utc("utc", {LogicalType::TIMESTAMP_TZ}, LogicalType::TIMESTAMP,
                       [](DataChunk &arguments, ExpressionState &, Vector &result) {
                           result.Reinterpret(arguments.data[0]);
                       });
    RefuseCopies(utc);
    Operands arguments;
    arguments.push_back(std::move(instant));
    return make_uniq<BoundFunctionExpression>(BoundScalarFunction(utc), std::move(arguments),
                                              nullptr);
}

class Rewriter {
public:
    explicit Rewriter(ClientContext &context) : context(context) {}

    void Visit(LogicalOperator &op) {
        for (auto &child : op.children) {
            Visit(*child);
            if (op.type == LogicalOperatorType::LOGICAL_MATERIALIZED_CTE) {
                ctes.emplace(op.Cast<LogicalCTE>().table_index, *child);
            }
        }
        if (!origins.empty()) {
            LogicalOperatorVisitor::EnumerateExpressions(
                op, [&](unique_ptr<Expression> *expression) { Rewrite(**expression); });
            RewriteJoin(op);
        }
        NoteOrigins(op);
    }

private:
    void NoteOrigins(LogicalOperator &op) {
        if (auto data = SourceData::OfObjectScan(op)) {
            auto &scan = op.Cast<LogicalGet>();
            auto bindings = scan.GetColumnBindings();
            for (idx_t i = 0; i < scan.GetColumnIds().size(); i++) {
                origins[bindings[i]] = {&data->source(), FieldName(scan, scan.GetColumnIds()[i])};
            }
        } else if (op.type == LogicalOperatorType::LOGICAL_PROJECTION) {
            NoteComputed(op, op.expressions);
        } else if (op.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
            NoteComputed(op, op.Cast<LogicalAggregate>().groups);
        } else if (op.type == LogicalOperatorType::LOGICAL_CTE_REF) {
            if (auto cte = ctes.find(op.Cast<LogicalCTERef>().cte_index); cte != ctes.end()) {
                NotePassed(op, cte->second);
            }
        } else if (op.type == LogicalOperatorType::LOGICAL_UNION) {
            NoteShared(op);
        }
    }

    void NoteComputed(LogicalOperator &op, const Operands &expressions) {
        auto bindings = op.GetColumnBindings();
        for (idx_t i = 0; i < expressions.size(); i++) {
            if (auto origin = OriginOf(*expressions[i])) {
                origins[bindings[i]] = *origin;
            }
        }
    }

    void NotePassed(LogicalOperator &op, LogicalOperator &from) {
        auto bindings = op.GetColumnBindings();
        auto sources = from.GetColumnBindings();
        for (idx_t i = 0; i < MinValue(bindings.size(), sources.size()); i++) {
            if (auto found = origins.find(sources[i]); found != origins.end()) {
                auto origin = found->second;
                origins[bindings[i]] = origin;
            }
        }
    }

    // A column of a union has an origin if it is the same field in every branch.
    void NoteShared(LogicalOperator &op) {
        NotePassed(op, *op.children[0]);
        auto bindings = op.GetColumnBindings();
        for (auto &branch : op.children) {
            auto sources = branch->GetColumnBindings();
            for (idx_t i = 0; i < bindings.size(); i++) {
                auto shared = origins.find(bindings[i]);
                auto own = origins.find(sources[i]);
                if (shared != origins.end() &&
                    (own == origins.end() || own->second.path != shared->second.path)) {
                    origins.erase(shared);
                }
            }
        }
    }

    optional<Origin> OriginOf(const Expression &expression) const {
        if (expression.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
            auto found = origins.find(expression.Cast<BoundColumnRefExpression>().Binding());
            return found == origins.end() ? std::nullopt : optional(found->second);
        }
        auto member = MemberName(expression);
        auto parent = member
                          ? OriginOf(*expression.Cast<BoundFunctionExpression>().GetChildren()[0])
                          : std::nullopt;
        if (parent) {
            parent->path += "." + *member;
        }
        return parent;
    }

    void Rewrite(Expression &expression) {
        vector<reference<unique_ptr<Expression>>> operands;
        ExpressionIterator::EnumerateChildren(expression, [&](unique_ptr<Expression> &child) {
            Rewrite(*child);
            operands.emplace_back(child);
        });
        auto type = expression.GetExpressionType();
        if (type >= ExpressionType::COMPARE_BOUNDARY_START &&
            type <= ExpressionType::COMPARE_BOUNDARY_END) {
            auto is_range = type == ExpressionType::COMPARE_BETWEEN ||
                            (type >= ExpressionType::COMPARE_LESSTHAN &&
                             type <= ExpressionType::COMPARE_GREATERTHANOREQUALTO);
            WidenIds(operands, is_range);
            if (RemoveZone(operands)) {
                Retype(expression);
            }
        } else if (IsListTest(expression)) {
            WidenIds(operands, false);
        }
    }

    void RewriteJoin(LogicalOperator &op) {
        if (op.type != LogicalOperatorType::LOGICAL_COMPARISON_JOIN &&
            op.type != LogicalOperatorType::LOGICAL_ASOF_JOIN) {
            return;
        }
        for (auto &condition : op.Cast<LogicalComparisonJoin>().conditions) {
            if (condition.IsComparison()) {
                RemoveZone({condition.LeftReference(), condition.RightReference()});
            }
        }
    }

    // `Id IN ['…']` and `Id IN $ids`.
    static bool IsListTest(const Expression &expression) {
        if (expression.GetExpressionType() != ExpressionType::BOUND_FUNCTION) {
            return false;
        }
        static const identifier_set_t names{"contains", "list_contains", "list_has",
                                            "array_contains", "array_has"};
        auto &call = expression.Cast<BoundFunctionExpression>();
        return names.count(call.Function().GetName()) &&
               call.GetChildren()[0]->GetReturnType().id() == LogicalTypeId::LIST;
    }

    optional<Value> ConstantOf(const Expression &expression) const {
        Value value;
        if (expression.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT) {
            return expression.Cast<BoundConstantExpression>().GetValue();
        }
        if (expression.IsFoldable() &&
            ExpressionExecutor::TryEvaluateScalar(context, expression, value)) {
            return value;
        }
        return {};
    }

    void WidenIds(const vector<reference<unique_ptr<Expression>>> &operands, bool is_range) {
        auto origin = OriginOf(*operands[0].get());
        if (!origin && operands.size() == 2) {
            origin = OriginOf(*operands[1].get());
        }
        if (!origin || !origin->source->holds_ids(origin->path)) {
            return;
        }
        for (unique_ptr<Expression> &operand : operands) {
            if (auto value = ConstantOf(*operand)) {
                operand = make_uniq<BoundConstantExpression>(Widened(*origin, *value, is_range));
            }
        }
    }

    static Value Widened(const Origin &origin, const Value &value, bool is_range) {
        if (!value.IsNull() && value.type().id() == LogicalTypeId::VARCHAR) {
            return string(widen_id(*origin.source, origin.path, StringValue::Get(value), is_range));
        }
        if (value.IsNull() || value.type().id() != LogicalTypeId::LIST) {
            return value;
        }
        vector<Value> items;
        for (auto &item : ListValue::GetChildren(value)) {
            items.push_back(Widened(origin, item, is_range));
        }
        return Value::LIST(ListType::GetChildType(value.type()), std::move(items));
    }

    // Restates a comparison of a field with instants as one of plain timestamps.
    bool RemoveZone(const vector<reference<unique_ptr<Expression>>> &operands) {
        auto is_field = [&](Expression &operand, LogicalTypeId type) {
            auto cast = ZonedFrom(operand, type);
            return cast && OriginOf(type == LogicalTypeId::DATE ? Uncast(**cast) : **cast);
        };
        auto any_field = [&](LogicalTypeId type) {
            return std::any_of(operands.begin(), operands.end(),
                               [&](auto &operand) { return is_field(*operand.get(), type); });
        };
        // A datetime field holds UTC, whatever the session's zone.
        if (any_field(LogicalTypeId::TIMESTAMP)) {
            for (unique_ptr<Expression> &operand : operands) {
                auto plain = is_field(*operand, LogicalTypeId::TIMESTAMP)
                                 ? ZonedFrom(*operand, LogicalTypeId::TIMESTAMP)
                                 : Promoted(*operand);
                operand = plain ? BoundCastExpression::AddCastToType(context, std::move(*plain),
                                                                     LogicalType::TIMESTAMP)
                                : InUtc(std::move(operand));
            }
            return true;
        }
        if (!any_field(LogicalTypeId::DATE)) {
            return false;
        }
        // A date starts at the session's midnight, as in any table.
        Operands rewritten;
        for (unique_ptr<Expression> &operand : operands) {
            if (is_field(*operand, LogicalTypeId::DATE)) {
                rewritten.push_back(BoundCastExpression::AddCastToType(
                    context, (*ZonedFrom(*operand, LogicalTypeId::DATE))->Copy(),
                    LogicalType::TIMESTAMP));
            } else if (auto moment = AmongDays(*operand)) {
                rewritten.push_back(make_uniq<BoundConstantExpression>(*moment));
            } else {
                return false;
            }
        }
        for (idx_t i = 0; i < operands.size(); i++) {
            operands[i].get() = std::move(rewritten[i]);
        }
        return true;
    }

    // A timestamp that every date compares with as it does with this constant instant.
    optional<Value> AmongDays(const Expression &expression) const {
        auto instant = ConstantOf(expression);
        if (!instant || instant->IsNull()) {
            return {};
        }
        auto day = instant->TryCastAs(context, LogicalType::DATE);
        auto start = day ? day->TryCastAs(context, LogicalType::TIMESTAMP_TZ) : std::nullopt;
        if (!start || *start > *instant || !DateValue::Get(*day).IsFinite()) {
            return {};
        }
        return Value::TIMESTAMP(DateValue::Get(*day), dtime_t(*start == *instant ? 0 : 1));
    }

    // A comparison is a function, which also records the types of its arguments.
    static void Retype(Expression &expression) {
        if (expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
            auto &call = expression.Cast<BoundFunctionExpression>();
            for (auto &type : call.FunctionMutable().GetArguments()) {
                type = LogicalType::TIMESTAMP;
            }
        }
    }

    ClientContext &context;
    column_binding_map_t<Origin> origins;
    unordered_map<TableIndex, reference<LogicalOperator>> ctes;
};

} // namespace

void RewriteLiterals(ClientContext &context, LogicalOperator &plan) {
    Rewriter(context).Visit(plan);
}

} // namespace duckdb::salesforce
