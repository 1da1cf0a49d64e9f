#include "optimizer/trace.hpp"

#include "duckdb/function/scalar/struct_utils.hpp"
#include "duckdb/planner/expression/bound_between_expression.hpp"

namespace duckdb::salesforce {
namespace {

// Past these, the rest of an expression is described as opaque and stays with DuckDB.
constexpr idx_t MAX_DEPTH = 40;
constexpr idx_t MAX_CALLS = 50'000;

Node MakeNode(Role role, const string &name, const LogicalType &type) {
    Node node{};
    node.role = role;
    node.name = rust::String::lossy(name);
    node.kind = KindOf(type);
    uint8_t width = 0;
    type.GetDecimalProperties(width, node.scale);
    // A cast to an unsigned type loses the negative numbers, however wide the type is.
    node.whole_digits = type.IsUnsigned() ? 0 : width - node.scale;
    return node;
}

Node Constant(const Value &value) {
    auto node = MakeNode(Role::Constant, "", value.type());
    node.value = ToScalar(value);
    return node;
}

// The function's name, or the operator's in DuckDB's spelling, such as "COMPARE_LESSTHAN".
string CallName(const Expression &expression) {
    switch (expression.GetExpressionType()) {
    case ExpressionType::BOUND_FUNCTION:
        return expression.Cast<BoundFunctionExpression>().Function().GetName().GetIdentifierName();
    case ExpressionType::BOUND_AGGREGATE: {
        auto &aggregate = expression.Cast<BoundAggregateExpression>();
        if (aggregate.GetFilter() || aggregate.GetOrderBys() ||
            aggregate.StateExportMode() != AggregateStateExportMode::NONE) {
            return "";
        }
        return aggregate.Function().GetName() + (aggregate.IsDistinct() ? " distinct" : "");
    }
    case ExpressionType::COMPARE_BETWEEN: {
        auto &between = expression.Cast<BoundFunctionExpression>();
        return string("BETWEEN ") + (BoundBetweenExpression::LowerInclusive(between) ? "[" : "(") +
               (BoundBetweenExpression::UpperInclusive(between) ? "]" : ")");
    }
    default:
        return EnumUtil::ToString(expression.GetExpressionType());
    }
}

// DuckDB can have the scan extract a struct's member, and cast it too.
Node Scanned(const LogicalGet &scan, const ColumnIndex &column) {
    auto &type = scan.GetColumnType(column);
    auto *own_type = &type;
    for (auto *level = &column; level->IsPushdownExtract(); level = &level->GetChildIndex(0)) {
        own_type =
            &StructType::GetChildType(level->GetType(), level->GetChildIndex(0).GetPrimaryIndex());
    }
    auto field = MakeNode(Role::Field, FieldName(scan, column), *own_type);
    if (*own_type == type) {
        return field;
    }
    auto cast = MakeNode(Role::Call, "OPERATOR_CAST", type);
    cast.arguments.push_back(std::move(field));
    return cast;
}

bool JoinsConstants(const LogicalComparisonJoin &join) {
    if (join.children[1]->type != LogicalOperatorType::LOGICAL_CHUNK_GET ||
        join.conditions.size() != 1 || !join.conditions[0].IsComparison()) {
        return false;
    }
    auto &condition = join.conditions[0];
    return join.children[1]->Cast<LogicalColumnDataGet>().chunk_types.size() == 1 &&
           condition.GetComparisonType() == ExpressionType::COMPARE_EQUAL &&
           condition.GetRHS().GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF;
}

bool TreatsLeftRowsAlone(JoinType type) {
    return type == JoinType::INNER || type == JoinType::LEFT || type == JoinType::SEMI ||
           type == JoinType::ANTI || type == JoinType::MARK;
}

} // namespace

Node Comparison(Node field, ExpressionType comparison, const Value &value) {
    auto node = MakeNode(Role::Call, EnumUtil::ToString(comparison), LogicalType::BOOLEAN);
    node.sql = rust::String::lossy(string(field.name) + " " + ExpressionTypeToOperator(comparison) +
                                   " " + value.ToSQLString());
    node.arguments.push_back(std::move(field));
    node.arguments.push_back(Constant(value));
    return node;
}

bool IsStreamingJoin(const LogicalOperator &op) {
    if (op.type != LogicalOperatorType::LOGICAL_COMPARISON_JOIN) {
        return false;
    }
    // With two ranges, DuckDB may sort both sides.
    idx_t ranges = 0;
    op.Cast<LogicalComparisonJoin>().HasEquality(ranges);
    return ranges < 2;
}

bool IsListJoin(const LogicalOperator &op) {
    if (!IsStreamingJoin(op)) {
        return false;
    }
    auto &join = op.Cast<LogicalComparisonJoin>();
    return JoinsConstants(join) &&
           (join.join_type == JoinType::MARK || join.join_type == JoinType::SEMI);
}

string FieldName(const LogicalGet &scan, const ColumnIndex &column) {
    auto &source = SourceData::OfObjectScan(scan)->source();
    // The scan's own names may be the aliases that a query gave to a table function's columns.
    auto index = column.IsRowIdColumn() ? source.id_column() : column.GetPrimaryIndex();
    return column.GetName(string(source.column_name(index)));
}

optional<string> MemberName(const Expression &expression) {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) {
        return {};
    }
    auto &call = expression.Cast<BoundFunctionExpression>();
    idx_t index = 0;
    if (!TryGetStructExtractChildIndex(call, index) ||
        call.GetChildren()[0]->GetReturnType().id() != LogicalTypeId::STRUCT) {
        return {};
    }
    auto &parent = call.GetChildren()[0]->GetReturnType();
    return StructType::GetChildName(parent, index).GetIdentifierName();
}

optional<Trace> Trace::Of(LogicalOperator &top) {
    Trace trace;
    return trace.Descend(top, false) ? optional(std::move(trace)) : std::nullopt;
}

optional<Trace> Trace::ThroughJoins(LogicalOperator &top) {
    Trace trace;
    return trace.Descend(top, true) ? optional(std::move(trace)) : std::nullopt;
}

bool Trace::Descend(LogicalOperator &op, bool through_joins) {
    if (SourceData::OfObjectScan(op)) {
        scan = &op.Cast<LogicalGet>();
        return true;
    }
    if (op.type == LogicalOperatorType::LOGICAL_FILTER) {
        for (auto &filter : op.expressions) {
            filters.emplace_back(*filter);
        }
    } else if (op.type == LogicalOperatorType::LOGICAL_PROJECTION) {
        auto bindings = op.GetColumnBindings();
        for (idx_t i = 0; i < bindings.size(); i++) {
            // With fewer rows, nextval() and its kin would give other values.
            if (op.expressions[i]->IsVolatile()) {
                return false;
            }
            projected.emplace(bindings[i], *op.expressions[i]);
        }
    } else if (IsStreamingJoin(op)) {
        auto &join = op.Cast<LogicalComparisonJoin>();
        if (IsListJoin(join) && join.join_type == JoinType::MARK) {
            marked_lists.emplace(join.mark_index, join);
        } else if (IsListJoin(join)) {
            filtering_lists.emplace_back(join);
        } else if (!through_joins || !TreatsLeftRowsAlone(join.join_type)) {
            return false;
        }
    } else {
        return false;
    }
    return Descend(*op.children[0], through_joins);
}

rust::Vec<Node> Trace::Filters() const {
    rust::Vec<Node> nodes;
    auto budget = MAX_CALLS;
    for (auto &filter : filters) {
        nodes.push_back(Describe(filter, budget, 0));
    }
    for (auto &join : filtering_lists) {
        nodes.push_back(DescribeList(join, budget, 0));
    }
    return nodes;
}

Node Trace::Describe(const Expression &expression) const {
    auto budget = MAX_CALLS;
    return Describe(expression, budget, 0);
}

const Expression &Trace::Resolve(const Expression &expression) const {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) {
        return expression;
    }
    auto found = projected.find(expression.Cast<BoundColumnRefExpression>().Binding());
    return found == projected.end() ? expression : Resolve(found->second);
}

Node Trace::Describe(const Expression &written, idx_t &budget, idx_t depth) const {
    auto &expression = Resolve(written);
    auto &type = expression.GetReturnType();
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT) {
        return Constant(expression.Cast<BoundConstantExpression>().GetValue());
    }
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
        auto &binding = expression.Cast<BoundColumnRefExpression>().Binding();
        if (binding.table_index == scan->table_index) {
            return Scanned(*scan, scan->GetColumnIndex(binding));
        }
        if (auto list = marked_lists.find(binding.table_index); list != marked_lists.end()) {
            return DescribeList(list->second, budget, depth);
        }
    }
    auto node = MakeNode(Role::Call, "", type);
    if (depth < MAX_DEPTH && budget > 0) {
        budget--;
        node.name = CallName(expression);
        ExpressionIterator::EnumerateChildren(expression, [&](const Expression &child) {
            node.arguments.push_back(Describe(child, budget, depth + 1));
        });
    }
    auto member = MemberName(expression);
    if (member && !node.arguments.empty() && node.arguments[0].role == Role::Field) {
        return MakeNode(Role::Field, string(node.arguments[0].name) + "." + *member, type);
    }
    if (node.kind == Kind::Boolean || depth == 0) {
        node.sql = rust::String::lossy(expression.ToString());
    }
    return node;
}

Node Trace::DescribeList(const LogicalComparisonJoin &join, idx_t &budget, idx_t depth) const {
    auto &tested = join.conditions[0].GetLHS();
    auto node = MakeNode(Role::Call, "COMPARE_IN", LogicalType::BOOLEAN);
    node.sql = rust::String::lossy(tested.ToString() + " IN (...)");
    node.arguments.push_back(Describe(tested, budget, depth + 1));
    for (auto &chunk : join.children[1]->Cast<LogicalColumnDataGet>().collection->Chunks()) {
        for (idx_t row = 0; row < chunk.size(); row++) {
            node.arguments.push_back(Constant(chunk.GetValue(0, row)));
        }
    }
    return node;
}

} // namespace duckdb::salesforce
