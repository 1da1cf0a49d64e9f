// Binding and planning of a source. reader.cpp runs it.
#include "table_function.hpp"

#include "duckdb/parser/parsed_data/create_table_function_info.hpp"

namespace duckdb::salesforce {
namespace {

// Sizes are unknown until a scan starts. These make DuckDB build a join from the local or the
// filtered side, whose keys can then narrow the other one.
constexpr idx_t UNFILTERED_ROWS = 100'000'000;
constexpr idx_t FILTERED_ROWS = 1'000'000;
constexpr idx_t FUNCTION_ROWS = 1'000;

struct SourceInfo : TableFunctionInfo {};

// Marks our functions among those of the host, whose callback addresses tell nothing.
const shared_ptr<TableFunctionInfo> &Marker() {
    static const shared_ptr<TableFunctionInfo> marker = make_shared_ptr<SourceInfo>();
    return marker;
}

unique_ptr<FunctionData> Bind(ClientContext &context, TableFunctionBindInput &input,
                              vector<LogicalType> &types, vector<Identifier> &names) {
    rust::Vec<Named> arguments;
    auto &signature = input.table_function.GetSignature();
    for (idx_t i = 0; i < input.inputs.size(); i++) {
        auto &name = signature.GetParameter(i).GetName();
        arguments.push_back(ToNamed(name.GetIdentifierName(), input.inputs[i]));
    }
    for (auto &[name, value] : input.named_parameters) {
        arguments.push_back(ToNamed(name.GetIdentifierName(), value));
    }
    auto source = bind_function(Host(context), input.table_function.GetName().GetIdentifierName(),
                                std::move(arguments));
    auto columns = ColumnsOf(context, *source);
    names = std::move(columns.names);
    types = std::move(columns.types);
    return make_uniq<SourceData>(std::make_shared<rust::Box<Source>>(std::move(source)));
}

unique_ptr<NodeStatistics> Cardinality(ClientContext &, const FunctionData *bind_data) {
    auto &data = bind_data->Cast<SourceData>();
    auto object_rows = data.filtered ? FILTERED_ROWS : UNFILTERED_ROWS;
    return make_uniq<NodeStatistics>(data.source().is_object() ? object_rows : FUNCTION_ROWS);
}

// Takes no filter: DuckDB applies them all, and the optimizer reads them from the final plan.
void NoteFilters(ClientContext &, LogicalGet &, FunctionData *bind_data,
                 vector<unique_ptr<Expression>> &filters) {
    bind_data->Cast<SourceData>().filtered |= !filters.empty();
}

virtual_column_map_t VirtualColumns(ClientContext &, optional_ptr<FunctionData> bind_data) {
    auto table = bind_data->Cast<SourceData>().table;
    auto columns = table ? table->GetVirtualColumns() : virtual_column_map_t();
    columns.emplace(COLUMN_IDENTIFIER_EMPTY, TableColumn("", LogicalType::BOOLEAN));
    return columns;
}

// The rules that copy a plan take this refusal as "read it once".
void Serialize(Serializer &, const optional_ptr<FunctionData>, const BoundTableFunction &) {
    throw NotImplementedException("a Salesforce scan cannot be serialized");
}

unique_ptr<FunctionData> Deserialize(Deserializer &, BoundTableFunction &) {
    throw NotImplementedException("a Salesforce scan cannot be deserialized");
}

Member MemberOf(const ColumnIndex &column) {
    Member member{column.GetPrimaryIndex(), {}, column.IsPushdownExtract()};
    for (auto &child : column.GetChildIndexes()) {
        member.only.push_back(MemberOf(child));
    }
    return member;
}

} // namespace

optional_ptr<SourceData> SourceData::OfObjectScan(const LogicalOperator &op) {
    if (op.type != LogicalOperatorType::LOGICAL_GET ||
        op.Cast<LogicalGet>().function.function_info != Marker()) {
        return nullptr;
    }
    auto &data = op.Cast<LogicalGet>().bind_data->Cast<SourceData>();
    return data.source().is_object() ? &data : nullptr;
}

Request SourceData::RequestFor(const vector<ColumnIndex> &columns,
                               vector<optional_idx> &positions) const {
    Request request = hints;
    for (auto &column : columns) {
        if (column.IsEmptyColumn()) {
            positions.emplace_back();
            continue;
        }
        positions.emplace_back(request.columns.size());
        auto is_id = column.IsRowIdColumn() || deferred_files.count(column.GetPrimaryIndex());
        request.columns.push_back(MemberOf(is_id ? ColumnIndex(source().id_column()) : column));
    }
    return request;
}

SourceColumns ColumnsOf(ClientContext &context, const Source &source) {
    ArrowSchemaWrapper schema;
    export_source_schema(Host(context), source, &schema.arrow_schema);
    ArrowTableSchema table;
    ArrowTableFunction::PopulateArrowTableSchema(context, table, schema.arrow_schema);
    return {StringsToIdentifiers(table.GetNames()), table.GetTypes()};
}

TableFunction SourceFunction(Identifier name, FunctionSignature signature) {
    TableFunction function(std::move(name), std::move(signature), nullptr, Bind);
    AddReader(function);
    function.function_info = Marker();
    function.projection_pushdown = true;
    // A parent's struct can have thousands of members, of which a query uses a few.
    function.supports_pushdown_extract = [](const FunctionData &data, const LogicalIndex &) {
        return data.Cast<SourceData>().source().is_object();
    };
    function.pushdown_complex_filter = NoteFilters;
    function.cardinality = Cardinality;
    function.get_virtual_columns = VirtualColumns;
    function.get_table_entry = [](optional_ptr<const FunctionData> data) {
        return data->Cast<SourceData>().table;
    };
    function.to_string = [](TableFunctionToStringInput &input) {
        return input.bind_data->Cast<SourceData>().explanation;
    };
    function.serialize = Serialize;
    function.deserialize = Deserialize;
    function.verify_serialization = false;
    return function;
}

void RegisterTableFunctions(ExtensionLoader &loader) {
    for (auto &spec : function_specs()) {
        Identifier name{string(spec.name)};
        TableFunctionSet overloads(name);
        vector<FunctionDescription> descriptions;
        for (auto count = spec.required; count <= spec.positional.size(); count++) {
            FunctionSignature signature;
            FunctionDescription description{
                {}, {}, string(spec.description), {string(spec.example)}, {TYPE_NAME}};
            for (size_t i = 0; i < count; i++) {
                auto &parameter = spec.positional[i];
                signature.AddPositionalOnly(Identifier(string(parameter.name)),
                                            TypeOf(parameter.kind));
                description.parameter_names.emplace_back(parameter.name);
                description.parameter_types.push_back(TypeOf(parameter.kind));
            }
            TypedKwargs named;
            for (auto &parameter : spec.named) {
                named.Add(Identifier(string(parameter.name)), TypeOf(parameter.kind));
            }
            if (!spec.named.empty()) {
                signature.AddTypedKwargs("options", std::move(named));
            }
            overloads.AddFunction(SourceFunction(name, std::move(signature)));
            descriptions.push_back(std::move(description));
        }
        CreateTableFunctionInfo info(std::move(overloads));
        info.descriptions = std::move(descriptions);
        loader.RegisterFunction(std::move(info));
    }
}

} // namespace duckdb::salesforce
