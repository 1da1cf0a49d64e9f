// Turns INSERT, UPDATE, DELETE and COPY into a LogicalWrite. Rust says which of them may run.
#include "catalog/catalog.hpp"
#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/function/copy_function.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/main/database_manager.hpp"
#include "duckdb/parser/query_node/merge_query_node.hpp"
#include "duckdb/parser/query_node/update_query_node.hpp"
#include "duckdb/parser/statement/list.hpp"
#include "duckdb/parser/statement/merge_into_statement.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/operator/logical_merge_into.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "write/operator.hpp"

namespace duckdb::salesforce {
namespace {

// A write as it would be if nothing else were wrong with it.
WriteStatement Plain(ClientContext &context, Catalog &catalog, const Identifier &object,
                     Verb verb) {
    WriteStatement statement{};
    statement.catalog = catalog.GetName().GetIdentifierName();
    statement.object = object.GetIdentifierName();
    statement.verb = verb;
    statement.read_only = catalog.GetAttached().IsReadOnly();
    statement.in_transaction = !context.transaction.IsAutoCommit();
    return statement;
}

// The org that a table's name leads to, where that is known without looking the table up.
optional_ptr<Catalog> OrgOf(Binder &binder, const QualifiedName &table) {
    auto &context = binder.context;
    auto name = binder.BindTableName(table).Catalog();
    if (name.empty()) {
        auto paths = ClientData::Get(context).catalog_search_path->GetSetPaths().size();
        auto temporary = Catalog::GetCatalog(context, TEMP_CATALOG)
                             .GetEntry(context, CatalogType::TABLE_ENTRY, DEFAULT_SCHEMA,
                                       table.Name(), OnEntryNotFound::RETURN_NULL);
        if (paths != 1 || temporary || table.Path().size() > 1) {
            return nullptr;
        }
        name = DatabaseManager::GetDefaultDatabase(context);
    }
    auto catalog = Catalog::GetCatalogEntry(context, name);
    return catalog && catalog->GetCatalogType() == TYPE_NAME ? catalog : nullptr;
}

// Binding describes the object, so a write that cannot run is refused before that.
void CheckParsed(PlannerExtensionInput &input, SQLStatement &parsed) {
    auto check = [&](const QualifiedName &table, Verb verb) {
        if (auto org = OrgOf(input.binder, table)) {
            check_write(Host(input.context), Plain(input.context, *org, table.Name(), verb));
        }
    };
    auto check_target = [&](const TableRef &target, Verb verb) {
        if (target.type == TableReferenceType::BASE_TABLE) {
            check(target.Cast<BaseTableRef>().GetQualifiedName(), verb);
        }
    };
    switch (parsed.type) {
    case StatementType::INSERT_STATEMENT: {
        auto &insert = *parsed.Cast<InsertStatement>().node;
        return check(insert.qualified_name, insert.on_conflict_info ? Verb::Merge : Verb::Insert);
    }
    case StatementType::UPDATE_STATEMENT:
        return check_target(*parsed.Cast<UpdateStatement>().node->table, Verb::Update);
    case StatementType::DELETE_STATEMENT:
        return check_target(*parsed.Cast<DeleteStatement>().node->table, Verb::Delete);
    case StatementType::MERGE_INTO_STATEMENT:
        return check_target(*parsed.Cast<MergeIntoStatement>().node->target, Verb::Merge);
    case StatementType::COPY_STATEMENT: {
        auto &copy = *parsed.Cast<CopyStatement>().info;
        if (copy.is_from) {
            check(copy.GetQualifiedName(), Verb::CopyFrom);
        }
        return;
    }
    case StatementType::EXPLAIN_STATEMENT:
        return CheckParsed(input, *parsed.Cast<ExplainStatement>().stmt);
    default:
        return;
    }
}

// Whether such an operator lies between `op` and the scan of the statement's own table.
bool OnWayToTarget(const LogicalOperator &op, LogicalOperatorType type) {
    return op.type == type || (!op.children.empty() && OnWayToTarget(*op.children[0], type));
}

// What DuckDB has bound, less the columns and casts that it adds for a table of its own.
class BoundWrite {
public:
    BoundWrite(Binder &binder, LogicalOperator &op) : binder(binder), op(op) {}

    // Null unless `op` writes to an org.
    unique_ptr<LogicalOperator> Rewrite(bool nested) {
        switch (op.type) {
        case LogicalOperatorType::LOGICAL_INSERT: {
            auto &insert = op.Cast<LogicalInsert>();
            return Accept(insert.table, Verb::Insert, nested) ? Insert(insert) : nullptr;
        }
        case LogicalOperatorType::LOGICAL_UPDATE: {
            auto &update = op.Cast<LogicalUpdate>();
            return Accept(update.table, Verb::Update, nested) ? Update(update) : nullptr;
        }
        case LogicalOperatorType::LOGICAL_DELETE:
            return Accept(op.Cast<LogicalDelete>().table, Verb::Delete, nested) ? Delete()
                                                                                : nullptr;
        case LogicalOperatorType::LOGICAL_MERGE_INTO:
            Accept(op.Cast<LogicalMergeInto>().table, Verb::Merge, nested);
            return nullptr;
        default:
            return nullptr;
        }
    }

private:
    bool Accept(TableCatalogEntry &table, Verb verb, bool nested) {
        if (table.catalog.GetCatalogType() != TYPE_NAME) {
            return false;
        }
        statement = Plain(binder.context, table.catalog, table.name, verb);
        statement.nested = nested;
        statement.unconditional = !OnWayToTarget(op, LogicalOperatorType::LOGICAL_FILTER);
        check_write(Host(binder.context), statement);
        return true;
    }

    // The child has an expression for every column. Only those of named columns refer to the input.
    unique_ptr<LogicalOperator> Insert(LogicalInsert &insert) {
        auto &all = *op.children[0];
        vector<unique_ptr<Expression>> named;
        for (auto &column : insert.table.GetColumns().Physical()) {
            auto &value = *all.expressions[column.StorageOid()];
            auto keeps_cast = insert.table.GetExpectedTypeForInsert(column).IsValid();
            ExpressionIterator::VisitExpression<BoundColumnRefExpression>(value, [&](auto &input) {
                named.push_back(keeps_cast ? value.Copy() : input.Copy());
                names.push_back(column.Name().GetIdentifierName());
            });
        }
        if (named.empty()) {
            throw BinderException("an INSERT into a Salesforce object needs at least one column");
        }
        all.expressions = std::move(named);
        return Write(std::move(op.children[0]));
    }

    // The child gives the new values, then the Id.
    unique_ptr<LogicalOperator> Update(LogicalUpdate &update) {
        for (auto column : update.columns) {
            names.push_back(update.table.GetColumns().GetColumn(column).Name().GetIdentifierName());
        }
        names.emplace_back("Id");
        return Write(OncePerRow(std::move(op.children[0])));
    }

    unique_ptr<LogicalOperator> Delete() {
        auto ids =
            make_uniq<LogicalProjection>(binder.GenerateTableIndex(), std::move(op.expressions));
        ids->AddChild(std::move(op.children[0]));
        names.emplace_back("Id");
        return Write(OncePerRow(std::move(ids)));
    }

    // FROM and USING can match a record several times.
    static unique_ptr<LogicalOperator> OncePerRow(unique_ptr<LogicalOperator> rows) {
        if (!OnWayToTarget(*rows, LogicalOperatorType::LOGICAL_CROSS_PRODUCT)) {
            return rows;
        }
        auto distinct = make_uniq<LogicalDistinct>(DistinctType::DISTINCT);
        auto bindings = rows->GetColumnBindings();
        for (idx_t i = 0; i < bindings.size(); i++) {
            distinct->distinct_targets.push_back(make_uniq<BoundColumnRefExpression>(
                rows->expressions[i]->GetReturnType(), bindings[i]));
        }
        distinct->AddChild(std::move(rows));
        return std::move(distinct);
    }

    unique_ptr<LogicalOperator> Write(unique_ptr<LogicalOperator> rows) {
        // The transaction and the settings can differ at each run of a prepared statement.
        binder.GetStatementProperties().always_require_rebind = true;
        return make_uniq<LogicalWrite>(binder.GenerateTableIndex(), std::move(statement),
                                       std::move(names), std::move(rows));
    }

    Binder &binder;
    LogicalOperator &op;
    WriteStatement statement{};
    vector<string> names;
};

void RewriteWrites(Binder &binder, unique_ptr<LogicalOperator> &op, bool nested) {
    auto passes_through = op->type == LogicalOperatorType::LOGICAL_EXPLAIN;
    for (idx_t i = 0; i < op->children.size(); i++) {
        // A statement that begins with WITH is the last child of its common table expressions.
        auto is_body = op->type == LogicalOperatorType::LOGICAL_MATERIALIZED_CTE && i == 1;
        RewriteWrites(binder, op->children[i], nested || !(passes_through || is_body));
    }
    if (auto write = BoundWrite(binder, *op).Rewrite(nested)) {
        op = std::move(write);
    }
}

BoundStatement PlanCopy(Binder &binder, CopyStatement &copy) {
    auto target = QualifiedName::Parse(copy.info->file_path);
    auto org = OrgOf(binder, target);
    if (!org) {
        throw BinderException("COPY with FORMAT salesforce takes an attached org and an object, "
                              "such as 'sf.Account'");
    }
    auto statement = Plain(binder.context, *org, target.Name(), Verb::Copy);
    for (auto &[name, values] : copy.info->options) {
        // An option without a value is a flag.
        auto text = values.empty() ? "true" : values.size() == 1 ? values[0].ToString() : "?";
        statement.options.push_back({name.GetIdentifierName(), text});
    }
    check_write(Host(binder.context), statement);

    auto query = copy.info->select_statement->Copy();
    auto rows = binder.Bind(*query);
    auto &properties = binder.GetStatementProperties();
    properties.RegisterDBModify(*org, binder.context, DatabaseModificationType::INSERT_DATA);
    properties.return_type = StatementReturnType::CHANGED_ROWS;
    properties.always_require_rebind = true;

    BoundStatement bound;
    bound.names = {"Count"};
    bound.types = {LogicalType::BIGINT};
    bound.plan = make_uniq<LogicalWrite>(binder.GenerateTableIndex(), std::move(statement),
                                         IdentifiersToStrings(rows.names), std::move(rows.plan));
    return bound;
}

[[noreturn]] void RefuseUnrewritten() {
    throw NotImplementedException("a write to Salesforce must be a statement of its own");
}

} // namespace

void RegisterWrites(ExtensionLoader &loader) {
    PlannerExtension extension;
    extension.pre_bind_function = CheckParsed;
    extension.post_bind_function = [](PlannerExtensionInput &input, BoundStatement &statement) {
        if (statement.plan) {
            RewriteWrites(input.binder, statement.plan, false);
        }
    };
    PlannerExtension::Register(DBConfig::GetConfig(loader.GetDatabaseInstance()), extension);

    CopyFunction copy(TYPE_NAME);
    copy.plan = PlanCopy;
    loader.RegisterFunction(std::move(copy));
}

// DuckDB's casts round numbers and read instants in the session's zone. Rust converts without loss.
LogicalType ObjectTable::GetExpectedTypeForInsert(const ColumnDefinition &column) const {
    auto &type = column.Type();
    return type == LogicalType::VARCHAR || type == LogicalType::BLOB ? type : LogicalType::INVALID;
}

vector<column_t> ObjectTable::GetRowIdColumns() const {
    if (!ColumnExists("Id")) {
        throw BinderException("%s has no Id, so its rows cannot be updated or deleted", name);
    }
    return {COLUMN_IDENTIFIER_ROW_ID};
}

PhysicalOperator &OrgCatalog::PlanInsert(ClientContext &, PhysicalPlanGenerator &, LogicalInsert &,
                                         optional_ptr<PhysicalOperator>) {
    RefuseUnrewritten();
}

PhysicalOperator &OrgCatalog::PlanUpdate(ClientContext &, PhysicalPlanGenerator &, LogicalUpdate &,
                                         PhysicalOperator &) {
    RefuseUnrewritten();
}

PhysicalOperator &OrgCatalog::PlanDelete(ClientContext &, PhysicalPlanGenerator &, LogicalDelete &,
                                         PhysicalOperator &) {
    RefuseUnrewritten();
}

} // namespace duckdb::salesforce
