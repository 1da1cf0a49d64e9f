// DuckDB's types and values in the bridge's terms.
#include "adaptor.hpp"

namespace duckdb::salesforce {

Kind KindOf(const LogicalType &type) {
    switch (type.id()) {
    case LogicalTypeId::BOOLEAN:
        return Kind::Boolean;
    case LogicalTypeId::DOUBLE:
        return Kind::Double;
    case LogicalTypeId::DECIMAL:
        return Kind::Decimal;
    case LogicalTypeId::VARCHAR:
        return Kind::Text;
    case LogicalTypeId::DATE:
        return Kind::Date;
    case LogicalTypeId::TIME:
        return Kind::Time;
    case LogicalTypeId::TIMESTAMP:
        return Kind::Timestamp;
    case LogicalTypeId::TIMESTAMP_TZ:
        return Kind::Instant;
    case LogicalTypeId::LIST:
        return Kind::List;
    case LogicalTypeId::STRUCT:
        return Kind::Struct;
    default:
        return type.IsIntegral() ? Kind::Integer : Kind::Any;
    }
}

LogicalType TypeOf(Kind kind) {
    switch (kind) {
    case Kind::Boolean:
        return LogicalType::BOOLEAN;
    case Kind::Integer:
        return LogicalType::BIGINT;
    case Kind::Double:
        return LogicalType::DOUBLE;
    case Kind::Text:
        return LogicalType::VARCHAR;
    case Kind::List:
        return LogicalType::LIST(LogicalType::VARCHAR);
    default:
        return LogicalType::ANY;
    }
}

Scalar ToScalar(const Value &value) {
    Scalar scalar{};
    scalar.kind = value.IsNull() ? Kind::Null : KindOf(value.type());
    switch (scalar.kind) {
    case Kind::Null:
        return scalar;
    case Kind::List:
        for (auto &item : ListValue::GetChildren(value)) {
            scalar.items.push_back(ToScalar(item));
        }
        return scalar;
    case Kind::Date:
        scalar.ticks = value.GetValueUnsafe<int32_t>();
        break;
    case Kind::Time:
    case Kind::Timestamp:
    case Kind::Instant:
        scalar.ticks = value.GetValueUnsafe<int64_t>();
        break;
    default:
        break;
    }
    scalar.text =
        rust::String::lossy(scalar.kind == Kind::Text ? StringValue::Get(value) : value.ToString());
    return scalar;
}

Named ToNamed(const string &name, const Value &value) {
    return Named{StringUtil::Lower(name), ToScalar(value)};
}

} // namespace duckdb::salesforce
